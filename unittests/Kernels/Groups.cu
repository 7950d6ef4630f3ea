// The cooperative groups that run on the host too.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__device__ int sum_through_memory(cg::thread_group group, int *scratch,
                                  int value) {
  scratch[group.thread_rank()] = value;
  group.sync();
  int sum = 0;
  for (unsigned i = 0; i < group.size(); ++i)
    sum += scratch[i];
  cg::sync(group);
  return sum;
}

__global__ void group_sum(const double *in, double *total, int count) {
  __shared__ double partial[32];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  int i = block.group_index().x * block.num_threads() + block.thread_rank();
  double sum = cg::reduce(warp, i < count ? in[i] : 0.0, cg::plus<double>());
  if (warp.thread_rank() == 0)
    partial[warp.meta_group_rank()] = sum;
  cg::sync(block);
  if (warp.meta_group_rank() != 0)
    return;
  unsigned lane = warp.thread_rank();
  sum = lane < warp.meta_group_size() ? partial[lane] : 0.0;
  for (unsigned step = warp.size() / 2; step > 0; step /= 2)
    sum += warp.shfl_down(sum, step);
  if (lane == 0)
    atomicAdd(total, sum);
}

// For one block of 96 threads, of any shape.
__global__ void tiles(const int *in, int *out, int results) {
  __shared__ int scratch[96];
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  auto pair = cg::tiled_partition<2>(tile);
  dim3 at = block.thread_index(), shape = block.dim_threads();
  int t = (at.z * shape.y + at.y) * shape.x + at.x;
  int v = in[t];
  out += t * results;

  *out++ = block.thread_rank();
  *out++ = tile.thread_rank();
  *out++ = tile.meta_group_rank();
  *out++ = tile.meta_group_size();
  *out++ = pair.meta_group_rank();
  *out++ = pair.meta_group_size();

  *out++ = tile.shfl(v, 3);
  *out++ = tile.shfl_up(v, 2);
  *out++ = tile.shfl_down(make_int3(0, 0, v), 3).z;
  *out++ = tile.shfl_xor(v, 5);
  *out++ = tile.ballot(v % 2);
  *out++ = tile.any(v < 20);
  *out++ = tile.all(v >= 20);

  *out++ = cg::reduce(tile, v, cg::less<int>());
  *out++ = cg::reduce(tile, v, cg::greater<int>());
  *out++ = cg::reduce(tile, v | v >> 1, cg::bit_and<int>());
  *out++ = cg::reduce(tile, v & v >> 1, cg::bit_or<int>());
  *out++ = cg::reduce(tile, v, cg::bit_xor<int>());
  *out++ = cg::reduce(pair, v, [](int a, int b) { return a * b; });
  // The tiles of a warp need not agree on a branch.
  *out++ =
      tile.meta_group_rank() % 3 ? cg::reduce(tile, v, cg::plus<int>()) : 0;

  *out++ = sum_through_memory(block, scratch, v);
  *out++ = sum_through_memory(tile, scratch + t / 8 * 8, v);
  tile.sync();
  *out++ =
      sum_through_memory(cg::tiled_partition(block, 4), scratch + t / 4 * 4, v);
}
