#include "Codegen/Sort/SortEmitter.h"

#include "Codegen/Element.h"
#include "Executor/KeyOrder.h"

namespace streamexecutor::detail {

using ir::Value;

SortVariant SortVariant::of(const KernelRecipe::Settings &Chosen) {
  return {static_cast<DType>(Chosen[0]),
          Chosen[1] != 0,
          Chosen[2] != 0,
          Chosen[3] != 0,
          Chosen[4],
          Chosen[5]};
}

KernelRecipe::Settings SortVariant::toSettings() const {
  int Shared = isInexact(Type) ? static_cast<int>(Type)
                               : static_cast<int>(DType::UInt8) +
                                     std::countr_zero(getByteCount(Type));
  return {Shared, ReadsPositions, WritesKeys, WritesPositions, Threads, Items};
}

Value isLess(const SortWords &A, const SortWords &B) {
  Value Result = A.back() < B.back();
  for (std::size_t I = A.size() - 1; I-- > 0;)
    Result = (A[I] < B[I]) | ((A[I] == B[I]) & Result);
  return Result;
}

SortWords selectWords(Value If, const SortWords &Then, const SortWords &Else) {
  SortWords Result;
  for (std::size_t I = 0; I < Then.size(); ++I)
    Result.push_back(select(If, Then[I], Else[I]));
  return Result;
}

SortEmitter::SortEmitter(const CodeTarget &Target,
                         const KernelRecipe::Settings &Chosen, int OutputSets,
                         bool HasTable)
    : Variant(SortVariant::of(Chosen)),
      B(Target, Target.MaxGroupSize == 1 ? 1 : Variant.Threads) {
  // Keys are only ever bits, so Float64 needs no support from the device.
  ir::Scalar Part = toUnsigned(getStorageScalar(Variant.Type));
  Input.Keys = addParameter(Part, true, OutputSets > 1);
  if (Variant.ReadsPositions)
    Input.Positions = addParameter(ir::Scalar::I64, true, false);
  for (int Set = 0; Set < OutputSets; ++Set) {
    Storage &Output = Outputs.emplace_back();
    if (Variant.WritesKeys)
      Output.Keys = addParameter(Part, false, Set > 0);
    if (Variant.WritesPositions)
      Output.Positions = addParameter(ir::Scalar::I64, false, false);
  }
  if (HasTable)
    Table = addParameter(ir::Scalar::I64, true, false);
}

ir::MemoryId SortEmitter::addParameter(ir::Scalar Element, bool IsReadOnly,
                                       bool MayAlias) {
  return B.addMemory({.Element = Element,
                      .OffsetWord = ParameterCount++,
                      .IsReadOnly = IsReadOnly,
                      .MayAlias = MayAlias});
}

Value SortEmitter::getWord(int Number) {
  return convert(B.word(ParameterCount + Number), ir::Scalar::I64);
}

SortWords SortEmitter::loadKey(const Storage &From, Value Index, int Lanes) {
  ir::MemoryId Keys = From.Keys.value();
  if (!isComplex(Variant.Type))
    return {B.load(Keys, Index, Lanes)};
  if (Lanes > 1) {
    Value Parts = B.load(Keys, Index * 2, Lanes * 2);
    return {B.extract(Parts, 0, Lanes, 2), B.extract(Parts, 1, Lanes, 2)};
  }
  return {B.load(Keys, Index * 2), B.load(Keys, Index * 2 + 1)};
}

SortEmitter::Item SortEmitter::load(const Storage &From, Value Index,
                                    Value Column) {
  return {loadKey(From, Index),
          From.Positions ? B.load(*From.Positions, Index) : Column};
}

void SortEmitter::store(const Storage &To, Value Index, const Item &Moved) {
  if (To.Keys)
    for (std::size_t Part = 0; Part < Moved.Key.size(); ++Part)
      B.store(*To.Keys, Index * Moved.Key.size() + Part, Moved.Key[Part]);
  if (To.Positions)
    B.store(*To.Positions, Index, Moved.Position);
}

/// A float ranks by its signed distance from the middle, and NaN as all ones.
Value SortEmitter::rankPart(Value Bits) {
  Value Flipped = Bits ^ convert(getWord(0), Bits.getScalar());
  if (!isInexact(Variant.Type))
    return Flipped;
  std::uint64_t Sign = getSignBit(Variant.Type);
  Value Magnitude = Bits & (Sign - 1);
  Value Negative = -(Flipped >> (getBitCount(Bits.getScalar()) - 1));
  Value NotANumber =
      -convert(Magnitude > getInfinityBits(Variant.Type), Bits.getScalar());
  return (((Magnitude ^ Negative) - Negative) ^ Sign) | NotANumber;
}

SortWords SortEmitter::rank(const SortWords &Key) {
  if (Key.size() == 1)
    return {rankPart(Key[0])};
  Value Real = rankPart(Key[0]);
  Value Imaginary = rankPart(Key[1]);
  // Nothing else ranks just below NaN, so those with only an imaginary NaN do.
  Value Last = B.constant(Real.getScalar(), -1);
  SortWords Both = selectWords((Imaginary == Last) & (Real != Last),
                               {Last - 1, Real}, {Real, Imaginary});
  if (Variant.Type == DType::Complex128)
    return Both;
  return {(convert(Both[0], ir::Scalar::U64) << 32) |
          convert(Both[1], ir::Scalar::U64)};
}

} // namespace streamexecutor::detail
