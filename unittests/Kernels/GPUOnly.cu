// Kernels that only a GPU can run, beside one that the host can.

#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <mma.h>

namespace cg = cooperative_groups;
using namespace nvcuda;

__global__ void lanes(unsigned *out) {
  unsigned lane;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[threadIdx.x] = lane;
}

__global__ void tensor_product(const half *a, const half *b, float *c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0.0f);
  wmma::load_matrix_sync(left, a, 16);
  wmma::load_matrix_sync(right, b, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

__global__ void group_reverse(int *values) {
  extern __shared__ int staged[];
  cg::thread_block block = cg::this_thread_block();
  staged[block.thread_rank()] = values[cg::this_grid().thread_rank()];
  block.sync();
  values[block.thread_rank()] = staged[block.size() - 1 - block.thread_rank()];
}

__global__ void wide_tile(int *out) {
  __shared__ cg::block_tile_memory<128> scratch;
  out[threadIdx.x] =
      cg::tiled_partition<64>(cg::this_thread_block(scratch)).thread_rank();
}

__global__ void count_up(int *out) {
  out[threadIdx.x] = cg::this_thread_block().thread_rank();
}
