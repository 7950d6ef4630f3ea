/// \file
/// CUB's radix sort, in this library's order of keys.
///
/// CUB would put a negative NaN first, and order NaNs by their payloads. So
/// keys travel as plain bits, and only the digits are taken from their ranks.
/// That costs no pass over the data, and as the direction and the type are
/// run-time values, a few instantiations serve every sort.

#include "Module.h"

#include <cub/device/device_radix_sort.cuh>

namespace streamexecutor::detail {

/// Each order has `rank`, whose unsigned results ascend as keys should, and
/// `getLast`, a key whose rank is all ones.
template <typename Unsigned> struct IntegerOrder {
  using Bits = Unsigned;
  IntegerOrder() = default;
  explicit IntegerOrder(const CUBSortCall &Call) : Mask(Call.OrderMask) {}

  __device__ Bits rank(Bits Key) const { return Key ^ Mask; }
  __device__ Bits getLast() const { return ~Mask; }

  Bits Mask;
};

/// Serves integers too, more slowly.
template <typename Unsigned> struct AnyOrder {
  using Bits = Unsigned;
  static constexpr Bits Sign = Bits{1} << (8 * sizeof(Bits) - 1);
  AnyOrder() = default;
  explicit AnyOrder(const CUBSortCall &Call)
      : Mask(Call.OrderMask), Infinity(Call.Infinity) {}

  __device__ Bits rank(Bits Key) const {
    Bits Flipped = Key ^ Mask;
    if (Infinity == 0)
      return Flipped;
    Bits Magnitude = Key & (Sign - 1);
    if (Magnitude > Infinity)
      return ~Bits{0};
    return Flipped & Sign ? Sign - Magnitude : Sign + Magnitude;
  }
  __device__ Bits getLast() const { return ~Mask; }

  Bits Mask;
  Bits Infinity;
};

struct Float32Order {
  using Bits = std::uint32_t;
  Float32Order() = default;
  explicit Float32Order(const CUBSortCall &Call)
      : Direction(Call.OrderMask ? -1.0F : 1.0F) {}

  /// The one instruction also turns -0 into +0, and any NaN into 0x7fffffff.
  __device__ Bits rank(Bits Key) const {
    int Plain = __float_as_int(__fmaf_rn(__uint_as_float(Key), Direction, 0));
    return Plain ^ (Plain >> 31 | 0x8000'0000);
  }
  __device__ Bits getLast() const { return ~Bits{0}; }

  float Direction;
};

template <typename Order> struct OrderedKey {
  typename Order::Bits Value;
};

/// CUB hands its decomposer to the traits below.
template <typename Order> struct Decomposer {
  __host__ __device__ ::cuda::std::tuple<typename Order::Bits &>
  operator()(OrderedKey<Order> &Key) const {
    return {Key.Value};
  }

  Order By;
};

template <typename Order> struct DigitExtractor {
  __device__ std::uint32_t Digit(typename Order::Bits Key) const {
    return static_cast<std::uint32_t>(By.rank(Key) >> Shift) & Mask;
  }

  Order By;
  std::uint32_t Shift;
  std::uint32_t Mask;
};

struct Unconverted {
  template <typename Unused, typename Bits>
  static __device__ Bits to_bit_ordered(Unused, Bits Key) {
    return Key;
  }
  template <typename Unused, typename Bits>
  static __device__ Bits from_bit_ordered(Unused, Bits Key) {
    return Key;
  }
};

} // namespace streamexecutor::detail

namespace se = streamexecutor::detail;

/// These traits are CUB's own affair, which is why the build asks for CUB 3.
template <typename Order>
struct cub::detail::radix::traits_t<se::OrderedKey<Order>, false> {
  using bit_ordered_type = typename Order::Bits;
  using bit_ordered_conversion_policy = se::Unconverted;
  using bit_ordered_inversion_policy = se::Unconverted;
  template <typename, typename>
  using digit_extractor_t = se::DigitExtractor<Order>;

  static __device__ bit_ordered_type
  max_raw_binary_key(se::Decomposer<Order> With) {
    return With.By.getLast();
  }
  /// Named by CUB's descending sorts, which never run.
  static __device__ bit_ordered_type min_raw_binary_key(se::Decomposer<Order>) {
    return 0;
  }
  template <typename>
  static __device__ se::DigitExtractor<Order>
  digit_extractor(int Begin, int Count, se::Decomposer<Order> With) {
    return {With.By, static_cast<std::uint32_t>(Begin), (1U << Count) - 1};
  }
};

namespace streamexecutor::detail {

template <typename Order, typename Value>
static cudaError_t run(CUBSortCall &Call) {
  using Offset = std::conditional_t<std::is_same_v<Value, cub::NullType>,
                                    unsigned long long, unsigned>;
  using Key = OrderedKey<Order>;
  cub::DoubleBuffer<Key> Keys(static_cast<Key *>(Call.Keys),
                              static_cast<Key *>(Call.SortedKeys));
  cub::DoubleBuffer<Value> Values(static_cast<Value *>(Call.Values),
                                  static_cast<Value *>(Call.SortedValues));
  cudaError_t Result = cub::DispatchRadixSort<
      cub::SortOrder::Ascending, Key, Value, Offset,
      Decomposer<Order>>::Dispatch(Call.Scratch, Call.ScratchBytes, Keys,
                                   Values, Call.Count, 0, Call.KeyBits,
                                   Call.MayOverwriteInput,
                                   static_cast<cudaStream_t>(Call.Stream),
                                   {Order(Call)});
  Call.IsResultInInput = Call.MayOverwriteInput && Keys.selector == 0;
  return Result;
}

template <typename Value> static cudaError_t runByType(CUBSortCall &Call) {
  if (Call.KeyBytes == 2)
    return run<AnyOrder<std::uint16_t>, Value>(Call);
  if (Call.KeyBytes == 8)
    return run<AnyOrder<std::uint64_t>, Value>(Call);
  return Call.Infinity ? run<Float32Order, Value>(Call)
                       : run<IntegerOrder<std::uint32_t>, Value>(Call);
}

const char *seSortWithCUB(CUBSortCall *Call) {
  cudaError_t Result = Call->HasValues ? runByType<std::uint32_t>(*Call)
                                       : runByType<cub::NullType>(*Call);
  if (Result == cudaSuccess)
    return nullptr;
  // Or the next call would report it again.
  cudaGetLastError();
  return cudaGetErrorName(Result);
}

} // namespace streamexecutor::detail
