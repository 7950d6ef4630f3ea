#include "Codegen/Algorithms.h"

#include <algorithm>

#include "Codegen/Draws.h"
#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

/// Empty for a value that only gives what was there.
static std::string_view getName(const RegionValue &Value) {
  using Kind = RegionValue::Kind;
  switch (Value.What) {
  case Kind::Apply:
    return getInfo(Value.getScalarOp()).Name;
  case Kind::RowReduce:
  case Kind::SerialReduce:
    return getName(Value.getReduceOp());
  case Kind::RowScan:
    return "scan";
  case Kind::Gather:
    return "take";
  case Kind::Search:
    return "searchsorted";
  case Kind::Draw:
    return getInfo(static_cast<Distribution>(Value.Op), Value.Type).Name;
  default:
    return {};
  }
}

/// Names the first few operations, so that a profile shows what ran.
static std::string makeName(const KernelStructure &Structure) {
  constexpr std::size_t MostNames = 6;
  std::vector<std::string_view> Names;
  for (const RegionValue &Each : Structure.Values) {
    std::string_view Name = getName(Each);
    if (!Name.empty() && Names.size() < MostNames &&
        std::find(Names.begin(), Names.end(), Name) == Names.end())
      Names.push_back(Name);
  }
  std::string Result =
      Structure.Plan.Part == Schedule::Stage::Finish ? "se_finish" : "se_fused";
  if (std::ranges::any_of(Structure.Ports, &Port::isScatter))
    Result = "se_scatter";
  for (std::string_view Name : Names)
    (Result += '_') += Name;
  return Result;
}

static int chooseResidentGroups(const KernelStructure &Structure) {
  // A large group that had a multiprocessor alone would idle it at barriers.
  if (Structure.Plan.GroupSize == 512)
    return 2;
  // To save registers, the compiler would put some loads after others' uses.
  constexpr int ManyReads = 5;
  return Structure.Plan.Method == Schedule::Algorithm::Map &&
                 std::ranges::count_if(Structure.Ports, &Port::isReadOnly) >=
                     ManyReads
             ? 1
             : 0;
}

GeneratedKernel generateKernel(const KernelStructure &Structure,
                               const CodeTarget &Target) {
  RegionEmitter Emitter(Structure, Target);
  std::size_t StateParts = 0;
  switch (Structure.Plan.Method) {
  case Schedule::Algorithm::Map:
    emitMap(Emitter);
    break;
  case Schedule::Algorithm::Transpose:
    emitTranspose(Emitter);
    break;
  case Schedule::Algorithm::Tally:
    emitTally(Emitter);
    break;
  case Schedule::Algorithm::Scan:
    emitScan(Emitter);
    break;
  case Schedule::Algorithm::Reduce:
    StateParts = emitReduce(Emitter);
    break;
  case Schedule::Algorithm::ColumnSums:
    StateParts = emitColumnSums(Emitter);
    break;
  }
  ir::Function Kernel = Emitter.getBuilder().finish(makeName(Structure));
  Kernel.FewestResidentGroups = chooseResidentGroups(Structure);
  return {std::move(Kernel), Emitter.getWords(), StateParts};
}

} // namespace streamexecutor::detail
