#include "Reference.h"

#include <cmath>
#include <numbers>

namespace streamexecutor::test {
namespace {

using std::uint32_t;
using std::uint64_t;
using Wide = __uint128_t;

uint64_t pickWord(const Reference::Block &Bits, uint64_t Index, int Width) {
  if (Width == 32)
    return Bits[Index % 4];
  return Bits[Index % 2 * 2] + (uint64_t{Bits[Index % 2 * 2 + 1]} << 32);
}

long double centre(uint64_t Word, int Digits) {
  return std::ldexp(Word + 0.5L, -Digits);
}

} // namespace

Reference::Block Reference::encrypt(Block Counter) const {
  auto Low = static_cast<uint32_t>(Seed);
  auto High = static_cast<uint32_t>(Seed >> 32);
  for (int Round = 0; Round < 10; ++Round) {
    auto [A, B, C, D] = Counter;
    Counter = {static_cast<uint32_t>(0xCD9E8D57ULL * C >> 32) ^ B ^ Low,
               0xCD9E8D57U * C,
               static_cast<uint32_t>(0xD2511F53ULL * A >> 32) ^ D ^ High,
               0xD2511F53U * A};
    Low += 0x9E3779B9;
    High += 0xBB67AE85;
  }
  return Counter;
}

Reference::Block Reference::getBlock(uint64_t Number) const {
  uint64_t At = Position + Number;
  return encrypt({static_cast<uint32_t>(At), static_cast<uint32_t>(At >> 32),
                  static_cast<uint32_t>(Substream),
                  static_cast<uint32_t>(Substream >> 32)});
}

uint64_t Reference::word(uint64_t Index, int Width) const {
  return pickWord(getBlock(Index / (128 / Width)), Index, Width);
}

double Reference::uniform(uint64_t Index, int Digits) const {
  int Width = Digits > 32 ? 64 : 32;
  return std::ldexp(word(Index, Width) >> (Width - Digits), -Digits);
}

double Reference::radius(uint64_t Index, int Width) const {
  long double Fine = centre(word(Index | 1, Width) % 256, 8);
  long double Fraction = std::ldexp(word(Index / 2 * 2, Width) + Fine, -Width);
  return static_cast<double>(std::sqrt(-2 * std::log(Fraction)));
}

double Reference::normal(uint64_t Index, int Width) const {
  long double Angle = 2 * std::numbers::pi_v<long double> *
                      centre(word(Index | 1, Width) / 256, Width - 8);
  return radius(Index, Width) *
         static_cast<double>(Index % 2 ? std::sin(Angle) : std::cos(Angle));
}

double Reference::exponential(uint64_t Index, int Width) const {
  return static_cast<double>(-std::log(centre(word(Index, Width), Width)));
}

uint64_t Reference::upTo(uint64_t Index, uint64_t Highest) const {
  int Width = Highest >> 32 ? 64 : 32;
  Wide Words = Wide{1} << Width;
  Wide Count = Wide{Highest} + 1;
  for (Block Bits = getBlock(Index / (128 / Width));; Bits = encrypt(Bits)) {
    Wide Product = pickWord(Bits, Index, Width) * Count;
    if (Product % Words >= Words % Count)
      return static_cast<uint64_t>(Product / Words);
  }
}

std::int64_t Reference::poisson(uint64_t Index, long double Rate) const {
  auto GetLogChance = [Rate](long double Count) {
    return (Count == 0 ? 0 : Count * std::log(Rate)) - Rate -
           std::lgamma(Count + 1);
  };
  Block Bits = getBlock(Index);
  if (Rate < 10) {
    long double Fraction = std::ldexp(pickWord(Bits, 0, 64) >> 11, -53);
    long double Below = 0;
    for (int Count = 0;; ++Count) {
      Below += std::exp(GetLogChance(Count));
      if (Fraction < Below)
        return Count;
    }
  }
  long double B = 0.931L + 2.53L * std::sqrt(Rate);
  long double A = -0.059L + 0.02483L * B;
  for (;; Bits = encrypt(Bits)) {
    long double U = centre(pickWord(Bits, 0, 64) >> 12, 52) - 0.5L;
    long double V = centre(pickWord(Bits, 1, 64) >> 12, 52);
    long double Us = 0.5L - std::abs(U);
    long double Count = std::floor((2 * A / Us + B) * U + Rate + 0.43L);
    V *= (1.1239L + 1.1328L / (B - 3.4L)) / (A / (Us * Us) + B);
    if (Count >= 0 && std::log(V) <= GetLogChance(Count))
      return static_cast<std::int64_t>(Count);
  }
}

} // namespace streamexecutor::test
