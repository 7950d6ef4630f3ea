#include "Codegen/Draws.h"

#include "Codegen/Draws/Continuous.h"
#include "Codegen/Draws/Discrete.h"

namespace streamexecutor::detail {
namespace {

using ir::Value;

/// The type of the words that each make one element.
ir::Scalar getWordScalar(DType Type) {
  return toUnsigned(getValueScalar(Type));
}

/// As many as make every fraction exact, so that none rounds up to 1.
int getDigits(DType Type) {
  switch (Type) {
  case DType::BFloat16:
    return 8;
  case DType::Float16:
    return 11;
  case DType::Float32:
    return 24;
  default:
    return 53;
  }
}

std::vector<Value> transform(Distribution Law, DType Type,
                             const draws::Block &Bits, Value Seed,
                             Value Parameter) {
  std::vector<Value> Words = draws::getWords(Bits, getWordScalar(Type));
  switch (Law) {
  case Distribution::Bits:
    break;
  case Distribution::Uniform:
    for (Value &Word : Words)
      Word = draws::toFraction(Word, getDigits(Type));
    break;
  case Distribution::Normal:
    for (std::size_t I = 0; I < Words.size(); I += 2) {
      auto [First, Second] = draws::toNormals(Words[I], Words[I + 1]);
      Words[I] = First;
      Words[I + 1] = Second;
    }
    break;
  case Distribution::Exponential:
    for (Value &Word : Words)
      Word = draws::toExponential(Word);
    break;
  case Distribution::Below:
    return draws::drawBelow(Bits, Seed, Parameter);
  case Distribution::Poisson:
    return {draws::drawPoisson(Bits, Seed, Parameter)};
  }
  return Words;
}

} // namespace

DrawInfo getInfo(Distribution Law, DType Type) {
  int Size = 128 / getBitCount(getWordScalar(Type));
  int Philox = 48 / Size;
  switch (Law) {
  case Distribution::Bits:
    return {"bits", Size, Philox};
  case Distribution::Uniform:
    return {"uniform", Size, Philox + 3};
  case Distribution::Normal:
    return {"normal", Size, Philox + 32};
  case Distribution::Exponential:
    return {"exponential", Size, Philox + 24};
  case Distribution::Below:
    return {"below", Size, Philox + 8};
  case Distribution::Poisson:
    break;
  }
  return {"poisson", 1, 400};
}

std::vector<Element> emitBlock(Distribution Law, DType Type, ir::Value Counter,
                               const std::array<ir::Value, 2> &Key,
                               const Element &Parameter) {
  auto [Seed, Substream] = Key;
  draws::Block Bits = draws::philox(draws::makeBlock(Counter, Substream), Seed);
  std::vector<Element> Elements;
  for (Value Drawn : transform(Law, Type, Bits, Seed, Parameter.Real))
    Elements.push_back({Type, Drawn});
  return Elements;
}

} // namespace streamexecutor::detail
