#include "TestKernels.h"

#include <algorithm>

namespace streamexecutor::test {
namespace {

constexpr const char *PTX = R"(
.version 6.0
.target sm_50
.address_size 64

.extern .shared .align 4 .b8 scratch[];

.visible .entry axpy(.param .u32 a, .param .u64 x, .param .u64 y,
                     .param .u32 count) {
  .reg .pred %past;
  .reg .u32 %i, %block, %size, %n, %a, %u, %v;
  .reg .u64 %x, %y;
  mov.u32 %i, %tid.x;
  mov.u32 %block, %ctaid.x;
  mov.u32 %size, %ntid.x;
  mad.lo.u32 %i, %block, %size, %i;
  ld.param.u32 %n, [count];
  setp.ge.u32 %past, %i, %n;
  @%past ret;
  ld.param.u32 %a, [a];
  ld.param.u64 %x, [x];
  ld.param.u64 %y, [y];
  mad.wide.u32 %x, %i, 4, %x;
  mad.wide.u32 %y, %i, 4, %y;
  ld.u32 %u, [%x];
  ld.u32 %v, [%y];
  mad.lo.u32 %v, %a, %u, %v;
  st.u32 [%y], %v;
  ret;
}

.visible .entry positions(.param .u64 out) {
  .reg .u32 %t<3>, %b<3>, %size<3>, %g<3>, %width, %height, %i, %packed;
  .reg .u64 %out;
  mov.u32 %t0, %tid.x;
  mov.u32 %t1, %tid.y;
  mov.u32 %t2, %tid.z;
  mov.u32 %b0, %ctaid.x;
  mov.u32 %b1, %ctaid.y;
  mov.u32 %b2, %ctaid.z;
  mov.u32 %size0, %ntid.x;
  mov.u32 %size1, %ntid.y;
  mov.u32 %size2, %ntid.z;
  mov.u32 %width, %nctaid.x;
  mov.u32 %height, %nctaid.y;
  mul.lo.u32 %width, %width, %size0;
  mul.lo.u32 %height, %height, %size1;
  mad.lo.u32 %g0, %b0, %size0, %t0;
  mad.lo.u32 %g1, %b1, %size1, %t1;
  mad.lo.u32 %g2, %b2, %size2, %t2;
  mad.lo.u32 %i, %g2, %height, %g1;
  mad.lo.u32 %i, %i, %width, %g0;
  ld.param.u64 %out, [out];
  mad.wide.u32 %out, %i, 8, %out;
  mad.lo.u32 %packed, %b2, 1024, %b1;
  mad.lo.u32 %packed, %packed, 1024, %b0;
  st.u32 [%out], %packed;
  mad.lo.u32 %packed, %t2, 1024, %t1;
  mad.lo.u32 %packed, %packed, 1024, %t0;
  st.u32 [%out+4], %packed;
  ret;
}

.visible .entry echo(.param .s8 a, .param .s64 b, .param .u16 c, .param .f32 d,
                     .param .align 8 .b8 record[24], .param .s32 e,
                     .param .u64 out) {
  .reg .s64 %value;
  .reg .f32 %real;
  .reg .u64 %out;
  ld.param.u64 %out, [out];
  ld.param.s8 %value, [a];
  st.s64 [%out], %value;
  ld.param.s64 %value, [b];
  st.s64 [%out+8], %value;
  ld.param.u16 %value, [c];
  st.s64 [%out+16], %value;
  ld.param.f32 %real, [d];
  cvt.rzi.s64.f32 %value, %real;
  st.s64 [%out+24], %value;
  ld.param.s32 %value, [record];
  st.s64 [%out+32], %value;
  ld.param.s64 %value, [record+8];
  st.s64 [%out+40], %value;
  ld.param.f32 %real, [record+16];
  cvt.rzi.s64.f32 %value, %real;
  st.s64 [%out+48], %value;
  ld.param.s32 %value, [e];
  st.s64 [%out+56], %value;
  ret;
}

.visible .entry reverse(.param .u64 data, .param .u32 count) {
  .reg .pred %past;
  .reg .u32 %i, %size, %n, %first, %mirror, %value, %base, %slot;
  .reg .u64 %data, %element;
  ld.param.u64 %data, [data];
  ld.param.u32 %n, [count];
  mov.u32 %size, %ntid.x;
  mov.u32 %first, %ctaid.x;
  mul.lo.u32 %first, %first, %n;
  mad.wide.u32 %data, %first, 4, %data;
  mov.u32 %base, scratch;
  mov.u32 %i, %tid.x;
LOAD:
  setp.ge.u32 %past, %i, %n;
  @%past bra LOADED;
  mad.wide.u32 %element, %i, 4, %data;
  ld.u32 %value, [%element];
  mad.lo.u32 %slot, %i, 4, %base;
  st.shared.u32 [%slot], %value;
  add.u32 %i, %i, %size;
  bra LOAD;
LOADED:
  bar.sync 0;
  mov.u32 %i, %tid.x;
STORE:
  setp.ge.u32 %past, %i, %n;
  @%past ret;
  sub.u32 %mirror, %n, %i;
  sub.u32 %mirror, %mirror, 1;
  mad.lo.u32 %slot, %mirror, 4, %base;
  ld.shared.u32 %value, [%slot];
  mad.wide.u32 %element, %i, 4, %data;
  st.u32 [%element], %value;
  add.u32 %i, %i, %size;
  bra STORE;
}

.visible .entry idle() { ret; }
)";

constexpr const char *OpenCL = R"(
__kernel void axpy(uint A, __global const uint *X, __global uint *Y,
                   uint Count) {
  size_t I = get_global_id(0);
  if (I < Count)
    Y[I] += A * X[I];
}

__kernel void positions(__global uint *Out) {
  size_t Row = get_global_id(2) * get_global_size(1) + get_global_id(1);
  Out += 2 * (Row * get_global_size(0) + get_global_id(0));
  Out[0] = get_group_id(0) + (get_group_id(1) << 10) + (get_group_id(2) << 20);
  Out[1] = get_local_id(0) + (get_local_id(1) << 10) + (get_local_id(2) << 20);
}

typedef struct { int Small; long Large; float Real; } Record;

__kernel void echo(char A, long B, ushort C, float D, Record R, int E,
                   __global long *Out) {
  Out[0] = A;
  Out[1] = B;
  Out[2] = C;
  Out[3] = (long)D;
  Out[4] = R.Small;
  Out[5] = R.Large;
  Out[6] = (long)R.Real;
  Out[7] = E;
}

__kernel void reverse(__local uint *Scratch, __global uint *Data, uint Count) {
  Data += get_group_id(0) * Count;
  for (uint I = get_local_id(0); I < Count; I += get_local_size(0))
    Scratch[I] = Data[I];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  for (uint I = get_local_id(0); I < Count; I += get_local_size(0))
    Data[I] = Scratch[Count - 1 - I];
}

__kernel void idle() {}
)";

template <typename T> T read(const void *Argument) {
  return *static_cast<const T *>(Argument);
}

void axpy(const void *const *Arguments, const HostBlock &Block) {
  auto A = read<Word>(Arguments[0]);
  const auto *X = read<const Word *>(Arguments[1]);
  auto *Y = read<Word *>(Arguments[2]);
  std::int64_t Begin = Block.X * Block.BlockSize.X;
  std::int64_t End = std::min<std::int64_t>(Begin + Block.BlockSize.X,
                                            read<Word>(Arguments[3]));
  for (std::int64_t I = Begin; I < End; ++I)
    Y[I] += A * X[I];
}

void positions(const void *const *Arguments, const HostBlock &Block) {
  auto *Out = read<Word *>(Arguments[0]);
  const BlockDimensions &Size = Block.BlockSize;
  std::int64_t Width = Block.GridSize.X * Size.X;
  std::int64_t Height = Block.GridSize.Y * Size.Y;
  for (std::int64_t Z = 0; Z < Size.Z; ++Z)
    for (std::int64_t Y = 0; Y < Size.Y; ++Y)
      for (std::int64_t X = 0; X < Size.X; ++X) {
        std::int64_t Row =
            (Block.Z * Size.Z + Z) * Height + Block.Y * Size.Y + Y;
        std::int64_t Thread = Row * Width + Block.X * Size.X + X;
        Out[2 * Thread] = packPosition(Block.X, Block.Y, Block.Z);
        Out[2 * Thread + 1] = packPosition(X, Y, Z);
      }
}

void echo(const void *const *Arguments) {
  auto R = read<Record>(Arguments[4]);
  std::initializer_list<std::int64_t> Values = {
      read<std::int8_t>(Arguments[0]),
      read<std::int64_t>(Arguments[1]),
      read<std::uint16_t>(Arguments[2]),
      static_cast<std::int64_t>(read<float>(Arguments[3])),
      R.Small,
      R.Large,
      static_cast<std::int64_t>(R.Real),
      read<std::int32_t>(Arguments[5])};
  std::ranges::copy(Values, read<std::int64_t *>(Arguments[6]));
}

void reverse(const void *const *Arguments, const HostBlock &Block) {
  auto *Scratch = read<Word *>(Arguments[0]);
  auto Count = read<Word>(Arguments[2]);
  Word *Data = read<Word *>(Arguments[1]) + Block.X * Count;
  std::copy_n(Data, Count, Scratch);
  std::reverse_copy(Scratch, Scratch + Count, Data);
}

void idle(const void *const * /*Arguments*/, const HostBlock & /*Block*/) {}

template <auto Function>
const MultiKernelLoaderSpec &getSpec(std::string_view Name) {
  static const MultiKernelLoaderSpec Spec =
      MultiKernelLoaderSpec()
          .addCUDAPTXInMemory(Name, {{{5, 0}, PTX}})
          .addOpenCLTextInMemory(Name, OpenCL)
          .addHostFunction(Name, Function);
  return Spec;
}

} // namespace

const MultiKernelLoaderSpec &getAxpySpec() { return getSpec<axpy>("axpy"); }
const MultiKernelLoaderSpec &getPositionsSpec() {
  return getSpec<positions>("positions");
}
const MultiKernelLoaderSpec &getEchoSpec() { return getSpec<echo>("echo"); }
const MultiKernelLoaderSpec &getReverseSpec() {
  return getSpec<reverse>("reverse");
}
const MultiKernelLoaderSpec &getIdleSpec() { return getSpec<idle>("idle"); }

} // namespace streamexecutor::test
