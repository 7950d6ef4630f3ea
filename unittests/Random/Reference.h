/// \file
/// The values that docs/random.md defines, one at a time in plain C++.

#pragma once

#include <array>
#include <cstdint>

namespace streamexecutor::test {

/// Each function gives element `Index` of a draw that starts at `Position`.
/// `Width` is that of a word: 32 or 64.
struct Reference {
  using Block = std::array<std::uint32_t, 4>;

  std::uint64_t word(std::uint64_t Index, int Width) const;
  double uniform(std::uint64_t Index, int Digits) const;
  double normal(std::uint64_t Index, int Width) const;
  /// The length of the pair that a normal element belongs to.
  double radius(std::uint64_t Index, int Width) const;
  double exponential(std::uint64_t Index, int Width) const;
  std::uint64_t upTo(std::uint64_t Index, std::uint64_t Highest) const;
  /// For rates up to about 1e9.
  std::int64_t poisson(std::uint64_t Index, long double Rate) const;

  Block encrypt(Block Counter) const;
  Block getBlock(std::uint64_t Number) const;

  std::uint64_t Seed = 0;
  std::uint64_t Substream = 0;
  std::uint64_t Position = 0;
};

} // namespace streamexecutor::test
