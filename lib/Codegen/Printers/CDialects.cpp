#include "Codegen/Printers/CDialects.h"

namespace streamexecutor::detail::ir {
namespace {

constexpr CDialect CUDA = {
    // Only a compiler option turns contraction off.
    .Preamble = "",
    .Float64Preamble = "",
    .Int64 = "long long",
    .Int64Vector = "longlong",
    .KernelPrefix = "extern \"C\" __global__ void __launch_bounds__($0, $1)",
    .Global = "",
    .Shared = "__shared__ ",
    .Restrict = "__restrict__ ",
    .HasStrictAliasing = false,
    .GroupId = "blockIdx.x",
    .LocalId = "threadIdx.x",
    .Barrier = "__syncthreads();",
    .AtomicAdd = "atomicAdd",
    .MultiplyHigh = "__umulhi",
    .Float32Suffix = "f",
    .Float32ToBits = "__float_as_uint",
    .Float32FromBits = "__uint_as_float",
    .Float64ToBits = "__double_as_longlong",
    .Float64FromBits = "__longlong_as_double",
    .HalfToFloat = R"(static __device__ f32 se_half_to_float(u16 h) {
  f32 f;
  asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(h));
  return f;
}
)",
    .FloatToHalf = R"(static __device__ u16 se_float_to_half(f32 f) {
  u16 h;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(f));
  return h;
}
)",
    .RoundToBFloat = R"(static __device__ f32 se_round_to_bfloat(f32 f) {
  u32 pair; // The paired conversion has four times the throughput.
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(f), "f"(0.0f));
  return __uint_as_float(pair);
}
)",
    .Shuffle = R"(static __device__ u32 se_shuffle(u32 v, i32 mask) {
  return __shfl_xor_sync(0xffffffffu, v, mask);
}
)",
};

constexpr CDialect OpenCL = {
    .Preamble = "#pragma OPENCL FP_CONTRACT OFF\n",
    .Float64Preamble = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    .Int64 = "long",
    .Int64Vector = "long",
    .KernelPrefix =
        "__kernel __attribute__((reqd_work_group_size($0, 1, 1))) void",
    .Global = "__global ",
    .Shared = "__local ",
    .Restrict = "restrict ",
    .HasStrictAliasing = true,
    .GroupId = "get_group_id(0)",
    .LocalId = "get_local_id(0)",
    .Barrier = "barrier(CLK_LOCAL_MEM_FENCE);",
    .AtomicAdd = "atomic_add",
    .MultiplyHigh = "mul_hi",
    .Float32Suffix = "",
    .Float32ToBits = "as_uint",
    .Float32FromBits = "as_float",
    .Float64ToBits = "as_long",
    .Float64FromBits = "as_double",
    .HalfToFloat = R"(f32 se_half_to_float(u16 h) {
  return vload_half(0, (const __private half *)&h);
}
)",
    .FloatToHalf = R"(u16 se_float_to_half(f32 f) {
  u16 h;
  vstore_half_rte(f, 0, (__private half *)&h);
  return h;
}
)",
    .RoundToBFloat = "",
    // Only NVIDIA's devices report subgroups, and their compiler takes PTX.
    .Shuffle = R"(u32 se_shuffle(u32 v, i32 mask) {
  u32 r;
  asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;"
               : "=r"(r) : "r"(v), "r"(mask));
  return r;
}
)",
};

} // namespace

const CDialect &getCDialect(Dialect Language) {
  return Language == Dialect::CUDA ? CUDA : OpenCL;
}

} // namespace streamexecutor::detail::ir
