#include "Array/Composing.h"

#include "Array/Context.h"
#include "Array/Promotion.h"
#include "Array/Views.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

Error checkTogether(std::string_view Operation, const Array &First,
                    const Array &Second) {
  SE_TRY(First.getStatus());
  SE_TRY(Second.getStatus());
  const ArrayContext *One = ArrayAccess::getBase(First)->Context;
  const ArrayContext *Other = ArrayAccess::getBase(Second)->Context;
  if (One == Other)
    return Error::success();
  return withContext(Operation,
                     makeMixedDevicesError(One->Owner, Other->Owner));
}

Array compose(std::string_view Operation, const Array &Operand,
              absl::FunctionRef<Expected<Array>()> Compose) {
  if (Error E = Operand.getStatus())
    return makeFailed(E);
  Expected<Array> Result = Compose();
  if (!Result)
    return makeFailed(Operation, Result.takeError());
  return std::move(*Result);
}

Array sliceAxis(Array A, std::size_t Axis, std::int64_t Start,
                std::int64_t Count) {
  return changeLayout("slice", std::move(A), [&](Layout &L) {
    L.Extents = replaceExtent(L.Extents, Axis, Count);
    L.Offset += Start * L.Steps[Axis];
    return Error::success();
  });
}

Shape replaceExtent(const Shape &Extents, std::size_t Axis,
                    std::int64_t Extent) {
  Shape Result;
  for (std::size_t I = 0; I < Extents.size(); ++I)
    Result.push_back(I == Axis ? Extent : Extents[I]);
  return Result;
}

Shape makeAxisShape(std::size_t Rank, std::size_t Axis, std::int64_t Extent) {
  Shape Result;
  for (std::size_t I = 0; I < Rank; ++I)
    Result.push_back(I == Axis ? Extent : 1);
  return Result;
}

DType getWidestFloat(const Array &Beside) {
  return Beside.getDevice().getDescription().HasFloat64 ? DType::Float64
                                                        : DType::Float32;
}

Array fullBeside(std::string_view Operation, const Array &Beside,
                 const Shape &Extents, const Scalar &Value, DType Type) {
  return compose(Operation, Beside, [&]() -> Expected<Array> {
    SE_TRY_ASSIGN(ConstantBits Bits, toConstant(Value, Type));
    return makeConstant(Operation, Extents, Type, Bits, Beside.getDevice());
  });
}

} // namespace streamexecutor::detail
