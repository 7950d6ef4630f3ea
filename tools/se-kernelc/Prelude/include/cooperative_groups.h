/// \file
/// Stands in for cooperative groups: a block, and its tiles of up to a warp.
///
/// Anything else is an error where a kernel uses it, which leaves that kernel
/// to the GPU. A `static_assert` would report only the first such use.

#pragma once
#pragma clang system_header

// se-kernelc hides the toolkit's header. Asking for it all the same makes it
// the reason for those errors, which would otherwise look like the source's.
#ifdef __SE_KERNELC__
#include_next <cooperative_groups.h>
#endif

#include <type_traits>

#define __SE_GROUP __device__ __forceinline__

namespace cooperative_groups {

template <unsigned Size>
using __se_if_tile_size =
    typename std::enable_if<Size != 0 && 32 % Size == 0>::type;

__SE_DEVICE unsigned __se_rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/// The lane at which the calling thread's tile starts.
__SE_DEVICE unsigned __se_first_lane(unsigned Size) {
  return __se_rank_in_block() & (32 - Size);
}

__SE_DEVICE unsigned __se_tile_mask(unsigned Size) {
  return ~0U >> (32 - Size) << __se_first_lane(Size);
}

/// A block or a tile, told apart at run time.
class thread_group {
public:
  static constexpr unsigned __se_whole_block = 0;

  __SE_GROUP explicit thread_group(unsigned TileSize) : TileSize(TileSize) {}

  __SE_GROUP unsigned long long num_threads() const {
    return isBlock() ? blockDim.x * blockDim.y * blockDim.z : TileSize;
  }
  __SE_GROUP unsigned long long size() const { return num_threads(); }
  __SE_GROUP unsigned long long thread_rank() const {
    return isBlock() ? __se_rank_in_block()
                     : __se_rank_in_block() & (TileSize - 1);
  }
  __SE_GROUP void sync() const {
    if (isBlock())
      __syncthreads();
    else
      __syncwarp(__se_tile_mask(TileSize));
  }

private:
  __SE_GROUP bool isBlock() const { return TileSize == __se_whole_block; }

  unsigned TileSize;
};

class thread_block : public thread_group {
public:
  __SE_GROUP thread_block() : thread_group(__se_whole_block) {}

  __SE_DEVICE unsigned num_threads() {
    return blockDim.x * blockDim.y * blockDim.z;
  }
  __SE_DEVICE unsigned size() { return num_threads(); }
  __SE_DEVICE unsigned thread_rank() { return __se_rank_in_block(); }
  __SE_DEVICE void sync() { __syncthreads(); }

  __SE_DEVICE dim3 group_index() {
    return {blockIdx.x, blockIdx.y, blockIdx.z};
  }
  __SE_DEVICE dim3 thread_index() {
    return {threadIdx.x, threadIdx.y, threadIdx.z};
  }
  __SE_DEVICE dim3 dim_threads() {
    return {blockDim.x, blockDim.y, blockDim.z};
  }
  __SE_DEVICE dim3 group_dim() { return dim_threads(); }
};

template <unsigned Size, typename Parent = void,
          typename = __se_if_tile_size<Size>>
class thread_block_tile : public thread_group {
public:
  __SE_GROUP thread_block_tile(unsigned TileRank, unsigned TileCount)
      : thread_group(Size), TileRank(TileRank), TileCount(TileCount) {}
  template <typename Other>
  __SE_GROUP thread_block_tile(const thread_block_tile<Size, Other> &Tile)
      : thread_block_tile(Tile.meta_group_rank(), Tile.meta_group_size()) {}

  __SE_DEVICE constexpr unsigned num_threads() { return Size; }
  __SE_DEVICE constexpr unsigned size() { return Size; }
  __SE_DEVICE unsigned thread_rank() { return __se_rank_in_block() % Size; }
  __SE_GROUP unsigned meta_group_rank() const { return TileRank; }
  __SE_GROUP unsigned meta_group_size() const { return TileCount; }
  __SE_DEVICE void sync() { __syncwarp(__se_tile_mask(Size)); }

  /// Bit I is the vote of the tile's thread I.
  __SE_GROUP unsigned ballot(int Vote) const {
    unsigned Mask = __se_tile_mask(Size);
    return (__ballot_sync(Mask, Vote) & Mask) >> __se_first_lane(Size);
  }
  __SE_GROUP int any(int Vote) const { return ballot(Vote) != 0; }
  __SE_GROUP int all(int Vote) const { return ballot(!Vote) == 0; }

  // Unlike a warp's shuffles, these move structs too.
#define __SE_TILE_SHUFFLE(Name, LaneType)                                      \
  template <typename T> __SE_GROUP T Name(T Value, LaneType Lane) const {      \
    int Words[(sizeof(T) + 3) / 4] = {};                                       \
    __builtin_memcpy(Words, &Value, sizeof(T));                                \
    _Pragma("unroll") for (int &Word : Words) Word =                           \
        __##Name##_sync(__se_tile_mask(Size), Word, Lane, Size);               \
    __builtin_memcpy(&Value, Words, sizeof(T));                                \
    return Value;                                                              \
  }
  __SE_TILE_SHUFFLE(shfl, int)
  __SE_TILE_SHUFFLE(shfl_up, unsigned)
  __SE_TILE_SHUFFLE(shfl_down, unsigned)
  __SE_TILE_SHUFFLE(shfl_xor, unsigned)

private:
  unsigned TileRank;
  unsigned TileCount;
};

__SE_DEVICE thread_block this_thread_block() { return {}; }

template <unsigned Size, typename Parent, typename = __se_if_tile_size<Size>>
__SE_DEVICE thread_block_tile<Size, Parent>
tiled_partition(const Parent &Whole) {
  return thread_block_tile<Size, Parent>(Whole.thread_rank() / Size,
                                         (Whole.size() + Size - 1) / Size);
}

/// CUDA allows only the powers of two up to 32 here too.
__SE_DEVICE thread_group tiled_partition(const thread_group &, unsigned Size) {
  return thread_group(Size);
}

template <typename Group> __SE_DEVICE void sync(const Group &Threads) {
  Threads.sync();
}

} // namespace cooperative_groups
