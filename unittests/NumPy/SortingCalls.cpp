/// \file
/// Sorting.h and Quantiles.h, as cases call them.

#include "NumPy/Interpreter.h"

namespace streamexecutor::test {
namespace {

SortOrder findOrder(Call C) {
  return C.has("Descending") ? SortOrder::Descending : SortOrder::Ascending;
}

QuantileMethod toMethod(Call C) {
  static const std::map<std::string, QuantileMethod> Methods = {
      {"Linear", QuantileMethod::Linear},
      {"Lower", QuantileMethod::Lower},
      {"Higher", QuantileMethod::Higher},
      {"Nearest", QuantileMethod::Nearest},
      {"Midpoint", QuantileMethod::Midpoint}};
  return Methods.at(C.Self.Word);
}

Results unpack(const TopKResult &R) { return std::vector{R.Values, R.Indices}; }
Results unpack(const UniqueCountsResult &R) {
  return std::vector{R.Values, R.Counts};
}
Results unpack(const UniqueInverseResult &R) {
  return std::vector{R.Values, R.InverseIndices};
}
Results unpack(const UniqueAllResult &R) {
  return std::vector{R.Values, R.Indices, R.InverseIndices, R.Counts};
}

#define SE_QUANTILE(Name)                                                      \
  SE_ENTRY(#Name, Name(C[0].array(), C[1].operand(), C[2].axes(),              \
                       toMethod(C[3]), C.keep()))

// clang-format off
const FunctionTable Functions = {
  SE_ENTRY("sort", sort(C[0].array(), C[1].axis(), findOrder(C)))
  SE_ENTRY("argsort", argsort(C[0].array(), C[1].axis(), findOrder(C)))
  SE_ENTRY("topK", unpack(topK(C[0].array(), C[1].integer(), C[2].axis(),
                               findOrder(C))))
  SE_ENTRY("unique", unique(C[0].array()))
  SE_ENTRY("uniqueValues", uniqueValues(C[0].array()))
  SE_ENTRY("uniqueCounts", unpack(uniqueCounts(C[0].array())))
  SE_ENTRY("uniqueInverse", unpack(uniqueInverse(C[0].array())))
  SE_ENTRY("uniqueAll", unpack(uniqueAll(C[0].array())))
  SE_ENTRY("isin", isin(C[0].array(), C[1].array()))
  SE_ENTRY("median", median(C[0].array(), C[1].axes(), C.keep()))
  SE_ENTRY("nanmedian", nanmedian(C[0].array(), C[1].axes(), C.keep()))
  SE_QUANTILE(quantile) SE_QUANTILE(nanquantile)
  SE_QUANTILE(percentile) SE_QUANTILE(nanpercentile)
};
// clang-format on

} // namespace
} // namespace streamexecutor::test
