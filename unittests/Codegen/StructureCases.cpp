/// \file
/// Kernels that try memory, lanes, control flow and groups.

#include <bit>
#include <cstring>

#include "Codegen/Dump.h"
#include "Probe.h"
#include "Support/Errors.h"

namespace streamexecutor::test {
namespace {

using namespace detail::ir;
using detail::concat;

constexpr std::size_t Rows = Probe::Rows;

/// Loads a vector for each row, at indices below zero, and stores it into a
/// larger slot that another memory then reads.
void probeAccess(Probe &P, Type Of, MemoryId Source, MemoryId Destination,
                 MemoryId Alias, const std::string &Bytes) {
  std::size_t Size = getBitCount(Of.Element) / 8;
  std::size_t Moved = Size * Of.Lanes;
  Value Index = (P.getRow() - Rows) * Of.Lanes;
  Value Loaded = P.B.load(Source, Index, Of.Lanes);
  const char *First = Bytes.data() + Bytes.size() - Rows * Moved;
  P.expect("a load", Loaded, [&](std::size_t Item) {
    Bits Number = 0;
    std::memcpy(&Number, First + Item * Size, Size);
    return Number;
  });

  std::size_t Slot = Moved / 16 * 16 + 16;
  std::size_t Start = P.append(std::string(Rows * Slot, '\0'));
  Value Offset = convert(P.getRow(), Scalar::I64) * Slot + Start;
  P.B.store(Destination, Offset / Size, Loaded);
  for (std::size_t At = 0; At <= Moved; At += 8)
    P.expect(concat("byte ", At, " after storing ", format(Of)),
             P.B.load(Alias, (Offset + At) / 8), [&](std::size_t Row) {
               Bits Number = 0;
               std::memcpy(&Number, First + Row * Moved + At,
                           std::min<std::size_t>(8, Moved - At));
               return Number;
             });
}

void probeLanes(Probe &P) {
  Value Wide = P.makeInput({Scalar::I16, 7}, [](std::size_t I) { return I; });
  P.expect("every other lane", P.B.extract(Wide, 1, 3, 2),
           [](std::size_t I) { return I / 3 * 7 + 1 + I % 3 * 2; });
  P.expect("lanes backwards", P.B.extract(Wide, 5, 4, -1),
           [](std::size_t I) { return I / 4 * 7 + 5 - I % 4; });
  P.expect("one lane repeated", P.B.splat(P.B.extract(Wide, 6), 5),
           [](std::size_t I) { return I / 5 * 7 + 6; });
}

void probeControl(Probe &P) {
  Builder &B = P.B;
  Value Row = P.getRow();
  Variable Sum = B.declare(B.constantFromBits({Scalar::I32, 3}, 0));
  Variable HasRun = B.declare(B.constantFromBits({Scalar::Bool, 3}, 0));
  Value Before = B.get(Sum);
  B.loop(B.constant(Scalar::I32, -2), Row % 9 - 3, 2, [&](Value I) {
    B.set(HasRun, B.constant(Scalar::Bool, true));
    B.loop(B.constant(Scalar::I32, 0), 4, 1, [&](Value J) {
      B.when(J != I, [&] { B.set(Sum, B.get(Sum) + J + Row); });
    });
  });
  P.expect("nested blocks", B.get(Sum), [](std::size_t Item) {
    int Own = static_cast<int>(Item / 3);
    Bits Total = 0;
    for (int I = -2; I < Own % 9 - 3; I += 2)
      for (int J = 0; J < 4; ++J)
        Total += J != I ? J + Own : 0;
    return Total;
  });
  P.expect("whether a loop ran", B.get(HasRun),
           [](std::size_t Item) { return Item / 3 % 9 > 1; });
  P.expect("an earlier get", Before, [](std::size_t) { return 0; });

  constexpr Bits Large = Bits{5} << 32;
  Value End = bitcast(P.makeWord(Large + 1), Scalar::I64);
  Variable Last = B.declare(End);
  B.loop(B.constant(Scalar::I64, 0), End, Large / 5,
         [&](Value I) { B.set(Last, I); });
  P.expect("a 64-bit loop", B.get(Last), [](std::size_t) { return Large; });
}

} // namespace

void probeMemory(Probe &P) {
  bool IsCPU = P.B.getGroupSize() == 1;
  std::string Bytes(Rows * 19 * 8, '\0');
  // No float made of such bytes is a NaN, whose bits a copy may change.
  for (std::size_t I = 0; I < Bytes.size(); ++I)
    Bytes[I] = static_cast<char>(getSample(Scalar::U64, I, 7) % 251 & ~0x10);
  std::size_t End = P.append(Bytes) + Bytes.size();
  MemoryId Alias = P.view({.Element = Scalar::U64, .MayAlias = true}, 0);
  for (Scalar Element : AllScalars) {
    if (Element == Scalar::Bool ||
        (Element == Scalar::F64 && !P.B.getTarget().HasFloat64))
      continue;
    MemoryId Source = P.view({.Element = Element, .IsReadOnly = true}, End);
    MemoryId Destination = P.view({.Element = Element, .MayAlias = true}, 0);
    for (int Lanes : {1, 2, 3, 4, 8, 16, 19})
      if (IsCPU || (std::has_single_bit<unsigned>(Lanes) &&
                    Lanes * getBitCount(Element) <= 128))
        probeAccess(P, {Element, Lanes}, Source, Destination, Alias, Bytes);
  }
}

void probeLanesAndControl(Probe &P) {
  probeLanes(P);
  probeControl(P);
}

void probeGroups(Probe &P) {
  Builder &B = P.B;
  const CodeTarget &Target = B.getTarget();
  std::size_t Size = B.getGroupSize();
  P.expect("the group", B.groupId(), [&](std::size_t I) { return I / Size; });
  P.expect("the thread", B.localId(), [&](std::size_t I) { return I % Size; });

  // Each thread uses the end of all the memory that the target promises.
  std::size_t Count = Target.SharedBytes / 4;
  MemoryId Shared = B.addMemory({.Element = Scalar::I32, .SharedCount = Count});
  Variable Passed = B.declare(P.getRow());
  B.loop(B.constant(Scalar::I32, 0), 3, 1, [&](Value) {
    B.store(Shared, Count - 1 - B.localId(), B.get(Passed));
    B.barrier();
    B.set(Passed, B.load(Shared, Count - 1 - (B.localId() + 37) % Size));
    B.barrier();
  });
  P.expect("passing values round", B.get(Passed), [&](std::size_t I) {
    return I / Size * Size + (I + 3 * 37) % Size;
  });

  if (Target.SubgroupSize == 1)
    return;
  for (Scalar Element : AllScalars) {
    auto Get = [&](std::size_t I) { return getSample(Element, I, 8); };
    Value Own = P.makeInput({Element, 2}, Get);
    for (int Mask : {1, Target.SubgroupSize - 1})
      P.expect("a shuffle", B.shuffle(Own, Mask),
               [&](std::size_t I) { return Get(I ^ Mask * 2); });
  }
}

} // namespace streamexecutor::test
