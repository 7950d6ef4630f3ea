/// \file
/// Random numbers in kernels, with the values that docs/random.md defines.

#pragma once

#include "streamexecutor/device/detail/RandomMath.h"

namespace streamexecutor::device {

/// The state of a random::Generator. Each method gives element `Index` of the
/// array that the generator's method of that name would draw in this state, so
/// threads share nothing. Floats are `float` or `double`.
struct Philox {
  unsigned long long Seed;
  unsigned long long Substream;
  /// Counts blocks of 128 bits.
  unsigned long long Position;

  /// From `Generator::getState()`.
  template <typename State>
  SE_DETAIL_ANYWHERE static Philox from(const State &Saved) {
    return {Saved.Seed, Saved.Substream, Saved.Position};
  }

  /// For any integer type.
  template <typename T = unsigned>
  SE_DETAIL_ANYWHERE T bits(unsigned long long Index) const {
    static_assert(detail::IsInteger<T>);
    return static_cast<T>(getWord<detail::WordOf<T>>(Index));
  }

  /// In [0, 1).
  template <typename T = float>
  SE_DETAIL_ANYWHERE T uniform(unsigned long long Index) const {
    static_assert(detail::IsReal<T>);
    constexpr int Digits = sizeof(T) == 4 ? 24 : 53;
    return static_cast<T>(getWord<detail::WordOf<T>>(Index) >>
                          (8 * sizeof(T) - Digits)) *
           (T{1} / static_cast<T>(1ULL << Digits));
  }

  template <typename T = float>
  SE_DETAIL_ANYWHERE T normal(unsigned long long Index) const {
    static_assert(detail::IsReal<T>);
    using Word = detail::WordOf<T>;
    detail::RandomBlock Block = getBlock<Word>(Index);
    return detail::toNormal<T>(Block.pick<Word>(Index & ~1ULL),
                               Block.pick<Word>(Index | 1), Index % 2 != 0);
  }

  template <typename T = float>
  SE_DETAIL_ANYWHERE T exponential(unsigned long long Index) const {
    static_assert(detail::IsReal<T>);
    return detail::toExponential<T>(getWord<detail::WordOf<T>>(Index));
  }

  /// In [Low, High), which must not be empty.
  SE_DETAIL_ANYWHERE long long integers(long long Low, long long High,
                                        unsigned long long Index) const {
    auto First = static_cast<unsigned long long>(Low);
    unsigned long long Count = static_cast<unsigned long long>(High) - First;
    return static_cast<long long>(
        First + (Count <= 1ULL << 32
                     ? pickBelow<unsigned>(Count, Index)
                     : pickBelow<unsigned long long>(Count, Index)));
  }

private:
  template <typename Word>
  SE_DETAIL_ANYWHERE detail::RandomBlock
  getBlock(unsigned long long Index) const {
    return detail::encrypt(
        {Position + (Index / (16 / sizeof(Word))), Substream}, Seed);
  }

  template <typename Word>
  SE_DETAIL_ANYWHERE Word getWord(unsigned long long Index) const {
    return getBlock<Word>(Index).template pick<Word>(Index);
  }

  template <typename Word>
  SE_DETAIL_ANYWHERE unsigned long long
  pickBelow(unsigned long long Count, unsigned long long Index) const {
    constexpr bool IsNarrow = sizeof(Word) == 4;
    for (detail::RandomBlock Block = getBlock<Word>(Index);;
         Block = detail::encrypt(Block, Seed)) {
      unsigned long long Drawn = Block.pick<Word>(Index);
      auto Rest = static_cast<Word>(Drawn * Count);
      // The first comparison nearly always saves the division.
      if (Rest >= Count || Count == 0 ||
          Rest >= ((IsNarrow ? 1ULL << 32 : 0) - Count) % Count)
        return IsNarrow ? Drawn * Count >> 32
                        : detail::multiplyHigh(Drawn, Count);
    }
  }
};

} // namespace streamexecutor::device
