// Some of these kernels need a header that only NVIDIA's compiler can read.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__device__ void wait(cg::grid_group Grid) { Grid.sync(); }

template <int Size> __global__ void sum_block(const int *In, int *Out) {
  extern __shared__ int Partial[];
  Partial[threadIdx.x] = In[threadIdx.x];
  wait(cg::this_grid());
#pragma unroll
  for (int I = 0; I < Size; ++I)
    *Out += threadIdx.x == 0 ? Partial[I] : 0;
}

template <typename T> __device__ T getRank() { return -1; }
template <> __device__ int getRank<int>() {
  return cg::this_grid().thread_rank();
}

// Without the specialisation this would still compile, and be wrong.
__global__ void store_rank(int *Out) { *Out = getRank<int>(); }

__global__ void spared(int *Out) { *Out = getRank<short>(); }
