#include "Codegen/Algorithms.h"

#include <algorithm>

#include "Codegen/RegionEmitter.h"

namespace streamexecutor::detail {

/// Names the first few operations, so that a profile shows what ran.
static std::string makeName(const KernelStructure &Structure) {
  constexpr std::size_t MostNames = 6;
  std::vector<std::string_view> Names;
  for (const RegionValue &Each : Structure.Values) {
    std::string_view Name;
    if (Each.What == RegionValue::Kind::Apply)
      Name = getInfo(Each.getScalarOp()).Name;
    else if (Each.What == RegionValue::Kind::RowReduce ||
             Each.What == RegionValue::Kind::SerialReduce)
      Name = getName(Each.getReduceOp());
    if (!Name.empty() && Names.size() < MostNames &&
        std::find(Names.begin(), Names.end(), Name) == Names.end())
      Names.push_back(Name);
  }
  std::string Result =
      Structure.Plan.Part == Schedule::Stage::Finish ? "se_finish" : "se_fused";
  for (std::string_view Name : Names)
    (Result += '_') += Name;
  return Result;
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
  case Schedule::Algorithm::Reduce:
    StateParts = emitReduce(Emitter);
    break;
  case Schedule::Algorithm::ColumnSums:
    StateParts = emitColumnSums(Emitter);
    break;
  }
  return {Emitter.getBuilder().finish(makeName(Structure)), Emitter.getWords(),
          StateParts};
}

} // namespace streamexecutor::detail
