#include "streamexecutor/array/Creation.h"

#include <memory>
#include <new>

#include "Array/Arguments.h"
#include "Array/Promotion.h"
#include "Array/Views.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Elementwise.h"

namespace streamexecutor {

using namespace detail;

Array detail::copyFromHost(const void *Elements, std::size_t Count, DType From,
                           const Shape *Extents, OptionalDType To) {
  DType Type = To.Value.value_or(From);
  Expected<Shape> Fitted =
      fitShape(Extents ? *Extents : Shape(Count), toInt64(Count), Type);
  if (!Fitted)
    return makeFailed("asArray", Fitted.takeError());
  if (Type == From)
    return makeFromHost("asArray", Elements, *Fitted, Type);
  std::unique_ptr<char[]> Converted(
      new (std::nothrow) char[Count * getByteCount(Type)]);
  if (!Converted)
    return makeFailed("asArray",
                      outOfMemory("out of host memory to convert ", Count,
                                  " elements to ", getName(Type)));
  convertElements(Elements, From, Converted.get(), Type, Count);
  return makeFromHost("asArray", Converted.get(), *Fitted, Type);
}

Array detail::copyFromHost(const std::vector<bool> &Elements,
                           const Shape *Extents, OptionalDType To) {
  std::vector<char> Bytes(Elements.begin(), Elements.end());
  return copyFromHost(Bytes.data(), Bytes.size(), DType::Bool, Extents, To);
}

void NestedLists::noteExtent(std::size_t Axis, std::size_t Extent) {
  if (Axis == Extents.size())
    Extents.push_back(toInt64(Extent));
  else if (Extents[Axis] != toInt64(Extent) && !Failure)
    Failure =
        invalidArgument("the lists along axis ", Axis,
                        " differ in length: ", Extents[Axis], " and ", Extent);
}

void NestedLists::append(const void *Elements, std::size_t Count,
                         DType ElementTy) {
  const auto *First = static_cast<const char *>(Elements);
  Bytes.insert(Bytes.end(), First, First + Count * getByteCount(ElementTy));
  Type = ElementTy;
}

Array NestedLists::finish(OptionalDType To) const {
  if (Failure)
    return makeFailed("asArray", Failure);
  return copyFromHost(Bytes.data(), Bytes.size() / getByteCount(Type), Type,
                      &Extents, To);
}

Array asArray(std::initializer_list<Scalar> Elements, OptionalDType Type) {
  DType Widest = Elements.size() ? DType::Bool : DType::Float32;
  for (const Scalar &Element : Elements)
    Widest = resultType(Widest, ScalarAccess::getType(Element));
  std::size_t Width = getByteCount(Widest);
  std::vector<char> Bytes(Elements.size() * Width);
  char *Next = Bytes.data();
  for (const Scalar &Element : Elements) {
    convertElements(ScalarAccess::getData(Element),
                    ScalarAccess::getType(Element), Next, Widest, 1);
    Next += Width;
  }
  return copyFromHost(Bytes.data(), Elements.size(), Widest, nullptr, Type);
}

Array detail::wrapMemory(const MemoryRange &Memory, const Shape &Extents,
                         DType Type, bool IsReadOnly) {
  if (!Memory.Bounds.InRange)
    return makeFailed("wrap", outOfRange("the slice is out of range"));
  Expected<Shape> Fitted =
      fitShape(Extents, toInt64(Memory.Bounds.Count), Type);
  if (!Fitted)
    return makeFailed("wrap", Fitted.takeError());
  Array Whole = makeFromMemory("wrap", Memory, *Fitted, Type);
  if (!IsReadOnly)
    return Whole;
  return changeLayout("wrap", std::move(Whole), [](Layout &L) {
    L.IsReadOnly = true;
    return Error::success();
  });
}

namespace {

Array fill(std::string_view Operation, const Shape &Extents,
           const Scalar &Value, DType Type, std::optional<Device> On = {}) {
  if (Error E = checkShape(Extents, Type))
    return makeFailed(Operation, E);
  Expected<ConstantBits> Bits = toConstant(Value, Type);
  if (!Bits)
    return makeFailed(Operation, Bits.takeError());
  return makeConstant(Operation, Extents, Type, *Bits, On);
}

Array fillLike(std::string_view Operation, const Array &Model,
               const Scalar &Value, OptionalDType Type) {
  if (Error E = Model.getStatus())
    return makeFailed(E);
  return fill(Operation, peekShape(Model), Value,
              Type.Value.value_or(Model.getDType()), Model.getDevice());
}

DType getDefaultType(const Scalar &Value) {
  DType Widest = ScalarAccess::getType(Value);
  if (!isInexact(Widest))
    return Widest;
  return isComplex(Widest) ? DType::Complex64 : DType::Float32;
}

} // namespace

Array zeros(const Shape &Extents, DType Type) {
  return fill("zeros", Extents, 0, Type);
}

Array ones(const Shape &Extents, DType Type) {
  return fill("ones", Extents, 1, Type);
}

Array empty(const Shape &Extents, DType Type) {
  return makeUninitialized("empty", Extents, Type);
}

Array full(const Shape &Extents, Scalar Value, OptionalDType Type) {
  return fill("full", Extents, Value,
              Type.Value.value_or(getDefaultType(Value)));
}

Array zerosLike(const Array &Model, OptionalDType Type) {
  return fillLike("zerosLike", Model, 0, Type);
}

Array onesLike(const Array &Model, OptionalDType Type) {
  return fillLike("onesLike", Model, 1, Type);
}

Array emptyLike(const Array &Model, OptionalDType Type) {
  if (Error E = Model.getStatus())
    return makeFailed(E);
  return makeUninitialized("emptyLike", peekShape(Model),
                           Type.Value.value_or(Model.getDType()),
                           Model.getDevice());
}

Array fullLike(const Array &Model, Scalar Value, OptionalDType Type) {
  return fillLike("fullLike", Model, Value, Type);
}

Array eye(AnyInteger Rows, DType Type) { return eye(Rows, Rows, 0, Type); }

Array eye(AnyInteger Rows, AnyInteger Columns, DType Type) {
  return eye(Rows, Columns, 0, Type);
}

Array eye(AnyInteger Rows, AnyInteger Columns, AnyInteger Diagonal,
          DType Type) {
  if (Error E = checkShape({Rows.Value, Columns.Value}, Type))
    return makeFailed("eye", E);
  Array AboveMain = subtract(makePositions("eye", Columns.Value),
                             makePositions("eye", {Rows.Value, 1}));
  return astype(equal(std::move(AboveMain), Diagonal.Value), Type);
}

} // namespace streamexecutor
