#include "Codegen/Dump.h"

#include <algorithm>

#include "Codegen/Primitives.h"
#include "Support/Errors.h"

namespace streamexecutor::detail::ir {
namespace {

std::string_view getName(const Instruction &I) {
  constexpr std::string_view Names[] = {
      "constant",   "word",     "group_id", "local_id", "",     "convert",
      "bitcast",    "pack",     "extract",  "any",      "load", "store",
      "atomic_add", "declare",  "get",      "set",      "loop", "if",
      "end",        "break_if", "barrier",  "shuffle"};
  static_assert(std::size(Names) == static_cast<int>(Opcode::Shuffle) + 1);
  return I.Code == Opcode::Compute ? getInfo(I.Operation).Name
                                   : Names[static_cast<std::size_t>(I.Code)];
}

std::string formatImmediate(const Instruction &I) {
  switch (I.Code) {
  case Opcode::Constant:
    return concat(" 0x", absl::Hex(I.Immediate));
  case Opcode::Word:
  case Opcode::Shuffle:
    return concat(" ", I.Immediate);
  case Opcode::Extract:
    return concat(" from ", I.Immediate, " by ", I.Step);
  case Opcode::Load:
  case Opcode::Store:
  case Opcode::AtomicAdd:
    return concat(" m", I.Immediate);
  default:
    return {};
  }
}

std::string dump(const Memory &Array, std::size_t Number) {
  std::string Text = concat("  m", Number, ": ", getName(Array.Element));
  if (Array.isShared())
    return concat(Text, "[", Array.SharedCount, "], shared\n");
  return concat(Text, "[], offset in word ", Array.OffsetWord,
                Array.IsReadOnly ? ", read-only" : "",
                Array.MayAlias ? ", may alias" : "", "\n");
}

} // namespace

std::string_view getName(Scalar Element) {
  constexpr std::string_view Names[] = {"bool", "i8",  "i16", "i32",
                                        "i64",  "u8",  "u16", "u32",
                                        "u64",  "f32", "f64"};
  return Names[static_cast<std::size_t>(Element)];
}

std::string format(Type Of) {
  return Of.Lanes == 1 ? std::string(getName(Of.Element))
                       : concat(getName(Of.Element), "x", Of.Lanes);
}

std::string dump(const Instruction &I, ValueId Id) {
  std::string Text = hasResult(I.Code) ? concat("%", Id, " = ", getName(I), " ",
                                                format(I.Result))
                                       : std::string(getName(I));
  Text += formatImmediate(I);
  for (std::size_t K = 0; K < I.Operands.size(); ++K)
    Text += concat(K ? ", %" : " %", I.Operands[K]);
  return Text;
}

std::string dump(const Function &Kernel) {
  std::string Text =
      concat("kernel ", Kernel.Name, ": groups of ", Kernel.GroupSize, ", ",
             Kernel.WordCount, " words\n");
  for (std::size_t I = 0; I < Kernel.Memories.size(); ++I)
    Text += dump(Kernel.Memories[I], I);
  std::size_t Depth = 1;
  for (ValueId Id = 0; Id < Kernel.Body.size(); ++Id) {
    const Instruction &I = Kernel.Body[Id];
    if (I.Code == Opcode::End)
      Depth = std::max<std::size_t>(Depth - 1, 1);
    Text += concat(std::string(2 * Depth, ' '), dump(I, Id), "\n");
    if (I.Code == Opcode::Loop || I.Code == Opcode::If)
      ++Depth;
  }
  return Text;
}

} // namespace streamexecutor::detail::ir
