// A whole CUDA program, whose kernels take every kind of parameter.
#include <cstdint>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <vector>

#include "Particle.cuh"

typedef std::uint16_t Count;
enum Plain { Low = -1, High = 7 };

namespace outer {
enum class Mode : unsigned char { Off, On = 200 };

template <typename T, int N> struct Tuple {
  T Items[N];
};
using Triple = Tuple<float, 3>;

struct Base {
  double Weight;
};
struct Node : Base {
  const Node *Next;
  union {
    int Whole;
    float Real;
  };
  alignas(16) char Late;
};

template <typename T, int N> __global__ void fill(T *Out) { *Out = N; }
__global__ void same(int *Out) { *Out = 1; }
} // namespace outer

#pragma pack(push, 2)
struct Packed {
  char First;
  int Second;
};
#pragma pack(pop)

__global__ void same(int *Out) { *Out = 2; }

extern "C" __global__ void copy_scalars(bool Flag, Count Number, Plain Level,
                                        outer::Mode Mode, __half Half,
                                        __nv_bfloat16 Brain,
                                        double *__restrict__ Out) {
  Out[0] = Flag;
  Out[1] = Number;
  Out[2] = Level;
  Out[3] = static_cast<int>(Mode);
  Out[4] = __half2float(Half);
  Out[5] = __bfloat162float(Brain);
  Out[6] = OFFSET;
}

static __global__ void copyStructs(Particle One, const Particle *Many,
                                   outer::Triple Three, outer::Node Node,
                                   Packed Tight, double *Out) {
  Out[0] = One.Position.w;
  Out[1] = Many[1].Range.Ends[1][2];
  Out[2] = Many[1].Serial;
  Out[3] = Three.Items[2];
  Out[4] = Node.Weight + Node.Whole + Node.Late;
  Out[5] = Tight.Second;
}

namespace {
__global__ void copy_word(const void *From, void *To) {
  *static_cast<int *>(To) = *static_cast<const int *>(From);
}
} // namespace

__global__ void take_pointers(float *const *, const int (*)[3],
                              volatile long long *) {}

template <typename T> struct Scratch {
  __device__ operator T *() const {
    extern __shared__ int Words[];
    return reinterpret_cast<T *>(Words);
  }
};

__device__ int swapWithNeighbour(int Value) {
  int *Shared = Scratch<int>();
  Shared[threadIdx.x] = Value;
  __syncthreads();
  return Shared[threadIdx.x ^ 1];
}

__global__ void swap_pairs(int *Values) {
  Values[threadIdx.x] = swapWithNeighbour(Values[threadIdx.x]);
}

int main() {
  std::vector<int> Values(1);
  int *Out = nullptr;
  cudaMalloc(&Out, sizeof(int));
  same<<<1, 1>>>(Out);
  cudaMemcpy(Values.data(), Out, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("%d\n", Values[0]);
}
