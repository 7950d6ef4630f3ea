#include "Codegen/Draws/Philox.h"

#include <limits>

namespace streamexecutor::detail::draws {
namespace {

using S = ir::Scalar;

constexpr int Rounds = 10;
constexpr std::uint32_t Multipliers[] = {0xD2511F53, 0xCD9E8D57};
constexpr std::uint32_t KeySteps[] = {0x9E3779B9, 0xBB67AE85};

Value getLow(Value Wide) { return convert(Wide, S::U32); }
Value getHigh(Value Wide) { return convert(Wide >> 32, S::U32); }

} // namespace

Block makeBlock(Value Low, Value High) {
  return {getLow(Low), getHigh(Low), getLow(High), getHigh(High)};
}

std::vector<Value> getWords(const Block &Bits, ir::Scalar Word) {
  if (Word == S::U32)
    return {Bits.begin(), Bits.end()};
  auto Join = [](Value Low, Value High) {
    return convert(High, S::U64) << 32 | convert(Low, S::U64);
  };
  return {Join(Bits[0], Bits[1]), Join(Bits[2], Bits[3])};
}

Block philox(const Block &Counter, Value Key) {
  // SIMD units multiply the lower halves of 64-bit lanes. Keeping the words
  // there, under upper halves that mean nothing, saves shuffles in each round.
  bool IsSIMD = Key.getBuilder().getTarget().GroupSize == 1;
  auto Hold = [&](Value V) { return convert(V, IsSIMD ? S::U64 : S::U32); };
  auto Multiply = [&](Value Word, std::uint32_t By) {
    Value Product = (IsSIMD ? Word & 0xFFFFFFFF : convert(Word, S::U64)) * By;
    return std::pair(Hold(Product >> 32), Hold(Product));
  };
  Block X = {Hold(Counter[0]), Hold(Counter[1]), Hold(Counter[2]),
             Hold(Counter[3])};
  for (std::uint32_t Round = 0; Round < Rounds; ++Round) {
    auto [High0, Low0] = Multiply(X[0], Multipliers[0]);
    auto [High2, Low2] = Multiply(X[2], Multipliers[1]);
    X = {High2 ^ (X[1] ^ Hold(getLow(Key) + Round * KeySteps[0])), Low2,
         High0 ^ (X[3] ^ Hold(getHigh(Key) + Round * KeySteps[1])), Low0};
  }
  return {getLow(X[0]), getLow(X[1]), getLow(X[2]), getLow(X[3])};
}

void repeatWhile(const Block &First, Value Key,
                 absl::FunctionRef<Value(const Block &)> Try) {
  ir::Builder &B = Key.getBuilder();
  std::array<ir::Variable, 4> Held;
  for (std::size_t I = 0; I < Held.size(); ++I)
    Held[I] = B.declare(First[I]);
  B.loop(B.constant(S::I32, 0), std::numeric_limits<std::int32_t>::max(), 1,
         [&](Value /*Attempt*/) {
           Block Bits;
           for (std::size_t I = 0; I < Held.size(); ++I)
             Bits[I] = B.get(Held[I]);
           B.breakIf(~B.any(Try(Bits)));
           Bits = philox(Bits, Key);
           for (std::size_t I = 0; I < Held.size(); ++I)
             B.set(Held[I], Bits[I]);
         });
}

} // namespace streamexecutor::detail::draws
