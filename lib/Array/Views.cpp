#include "streamexecutor/array/Views.h"

#include <algorithm>
#include <numeric>

#include "Array/Arguments.h"
#include "Array/Handles.h"
#include "Array/Node.h"
#include "Array/Views.h"
#include "Support/Errors.h"
#include "absl/strings/str_join.h"

namespace streamexecutor {

using namespace detail;

Array detail::changeLayout(std::string_view Operation, Array A,
                           absl::FunctionRef<Error(Layout &)> Change) {
  if (Error E = checkOperand(A))
    return makeFailedView(std::move(A), E);
  Layout View = getLayout(A);
  Error E = Change(View);
  if (!E)
    E = checkShape(View.Extents, View.Type);
  if (E)
    return makeFailedView(std::move(A), withContext(Operation, E));
  // Indexing can carry the offset of an empty view past its storage.
  if (countElements(View.Extents) == 0) {
    View.Steps = Layout::packed(View.Extents, View.Type).Steps;
    View.Offset = 0;
  }
  return makeView(std::move(A), std::move(View));
}

namespace {

using AxisOrder = absl::InlinedVector<std::size_t, 6>;

AxisOrder getAxes(const Layout &L) {
  AxisOrder Axes(L.Extents.size());
  std::iota(Axes.begin(), Axes.end(), 0);
  return Axes;
}

Error selectAxes(Layout &L, const AxisOrder &Axes) {
  Layout View = withoutAxes(L);
  for (std::size_t Axis : Axes)
    appendAxis(View, L.Extents[Axis], L.Steps[Axis]);
  L = std::move(View);
  return Error::success();
}

Error swapAxes(Layout &L, std::int64_t First, std::int64_t Second) {
  AxisOrder Axes = getAxes(L);
  SE_TRY_ASSIGN(std::size_t One, resolveAxis(First, Axes.size()));
  SE_TRY_ASSIGN(std::size_t Other, resolveAxis(Second, Axes.size()));
  std::swap(Axes[One], Axes[Other]);
  return selectAxes(L, Axes);
}

Error dropAxes(Layout &L, absl::FunctionRef<bool(std::size_t)> IsDropped) {
  AxisOrder Axes = getAxes(L);
  Axes.erase(std::remove_if(Axes.begin(), Axes.end(), IsDropped), Axes.end());
  return selectAxes(L, Axes);
}

Error flipAxes(Layout &L, AxisMask Axes) {
  for (std::size_t Axis = 0; Axis < L.Extents.size(); ++Axis)
    if (hasAxis(Axes, Axis) && L.Extents[Axis] > 1) {
      L.Offset += (L.Extents[Axis] - 1) * L.Steps[Axis];
      L.Steps[Axis] = -L.Steps[Axis];
    }
  return Error::success();
}

/// The steps with which `Target` visits `L`'s elements in the same order, if
/// there are any. Each new axis must fit into one evenly spaced run of `L`.
std::optional<Strides> findSteps(const Layout &L, const Shape &Target) {
  if (L.isContiguous())
    return Layout::packed(Target, L.Type).Steps;
  Strides Steps(Target.size());
  std::size_t Unused = L.Extents.size();
  std::int64_t RunCount = 1;
  std::int64_t RunStep = 1;
  for (std::size_t Axis = Target.size(); Axis-- > 0;) {
    while (RunCount % Target[Axis] != 0) {
      --Unused;
      if (RunCount == 1)
        RunStep = L.Steps[Unused];
      else if (L.Extents[Unused] != 1 && L.Steps[Unused] != RunStep * RunCount)
        return std::nullopt;
      RunCount *= L.Extents[Unused];
    }
    Steps[Axis] = RunStep;
    RunCount /= Target[Axis];
    if (RunCount > 1)
      RunStep *= Target[Axis];
  }
  return Steps;
}

Error stretchLayout(Layout &L, const Shape &Extents) {
  SE_TRY(checkShape(Extents, L.Type));
  std::optional<Layout> Stretched = L.broadcastTo(Extents);
  if (!Stretched)
    return invalidArgument("cannot broadcast shape ", format(L.Extents), " to ",
                           format(Extents));
  L = std::move(*Stretched);
  L.IsReadOnly = true;
  return Error::success();
}

Expected<Shape> findCommonShape(std::string_view Operation,
                                std::span<const Shape> Shapes) {
  std::optional<Shape> Common(std::in_place);
  for (const Shape &Extents : Shapes) {
    SE_TRY(withContext(Operation, checkShape(Extents, DType::Bool)));
    Common = detail::broadcastShapes(*Common, Extents);
    if (!Common)
      return invalidArgument(
          Operation, ": cannot broadcast shapes ",
          absl::StrJoin(Shapes, " and ", [](std::string *Out, const Shape &S) {
            *Out += format(S);
          }));
  }
  SE_TRY(withContext(Operation, checkShape(*Common, DType::Bool)));
  return *Common;
}

Error reinterpret(Layout &L, DType Type, std::int64_t StorageOffset) {
  SE_TRY(checkShape({}, Type));
  auto From = static_cast<std::int64_t>(getByteCount(L.Type));
  auto To = static_cast<std::int64_t>(getByteCount(Type));
  if (From == To) {
    L.Type = Type;
    return Error::success();
  }
  auto Refuse = [&](std::string_view Reason) {
    return invalidArgument("cannot view ", getName(L.Type), " of shape ",
                           format(L.Extents), " as ", getName(Type), ": ",
                           Reason);
  };
  if (L.Extents.empty())
    return Refuse("rank 0 needs types of one width");
  std::int64_t RowBytes = L.Extents[-1] * From;
  if (RowBytes % To != 0)
    return Refuse("the last axis does not hold a whole number of them");
  bool IsEmpty = countElements(L.Extents) == 0;
  if (!IsEmpty && L.Extents[-1] != 1 && L.Steps.back() != 1)
    return Refuse("the last axis is not contiguous; copy the array first");

  Layout View{{}, {}, L.Offset * From / To, Type, L.IsReadOnly};
  bool IsAligned = L.Offset * From % To == 0 && StorageOffset % To == 0;
  for (std::size_t Axis = 0; Axis + 1 < L.Extents.size(); ++Axis) {
    std::int64_t StepBytes = L.Extents[Axis] > 1 ? L.Steps[Axis] * From : 0;
    IsAligned &= StepBytes % To == 0;
    appendAxis(View, L.Extents[Axis], StepBytes / To);
  }
  if (!IsEmpty && !IsAligned)
    return Refuse("they would be misaligned; copy the array first");
  appendAxis(View, RowBytes / To, 1);
  L = std::move(View);
  return Error::success();
}

Error selectPart(Layout &L, int Part) {
  if (!isComplex(L.Type))
    return Error::success();
  L.Type = getPartType(L.Type);
  L.Offset = 2 * L.Offset + Part;
  for (std::int64_t &Step : L.Steps)
    Step *= 2;
  return Error::success();
}

Array copyAs(std::string_view Operation, Array A) {
  DType Type = A.getDType();
  return makeCopy(Operation, std::move(A), Type);
}

Array makeContiguous(std::string_view Operation, Array A) {
  if (!A.isOK() || getLayout(A).isContiguous())
    return A;
  return copyAs(Operation, std::move(A));
}

} // namespace

Array detail::stretch(std::string_view Operation, Array A,
                      const Shape &Extents) {
  return changeLayout(Operation, std::move(A),
                      [&](Layout &L) { return stretchLayout(L, Extents); });
}

Array reshape(Array A, const Shape &Extents) {
  if (Error E = A.getStatus())
    return makeFailedView(std::move(A), E);
  Layout Old = getLayout(A);
  Expected<Shape> Target =
      fitShape(Extents, countElements(Old.Extents), Old.Type);
  if (!Target)
    return makeFailedView(
        std::move(A), withContext(concat("reshape of ", format(Old.Extents)),
                                  Target.takeError()));
  std::optional<Strides> Steps = findSteps(Old, *Target);
  if (!Steps)
    return reshape(copyAs("reshape", std::move(A)), *Target);
  return makeView(std::move(A), {std::move(*Target), std::move(*Steps),
                                 Old.Offset, Old.Type, Old.IsReadOnly});
}

Array ravel(Array A) {
  return reshape(makeContiguous("ravel", std::move(A)), -1);
}

Array flatten(Array A) { return reshape(copyAs("flatten", std::move(A)), -1); }

Array transpose(Array A) {
  return changeLayout("transpose", std::move(A), [](Layout &L) {
    AxisOrder Axes = getAxes(L);
    std::ranges::reverse(Axes);
    return selectAxes(L, Axes);
  });
}

Array matrixTranspose(Array A) {
  return changeLayout("matrixTranspose", std::move(A), [](Layout &L) {
    if (L.Extents.size() < 2)
      return invalidArgument("shape ", format(L.Extents),
                             " has fewer than two axes");
    return swapAxes(L, -2, -1);
  });
}

Array permuteDims(Array A, const AxisList &Axes) {
  return changeLayout("permuteDims", std::move(A), [&](Layout &L) {
    std::size_t Rank = L.Extents.size();
    if (Axes.size() != Rank)
      return invalidArgument("axes ", format(Axes),
                             " do not name every axis of shape ",
                             format(L.Extents), " once");
    SE_TRY(resolveAxes(Axes, Rank).takeError());
    AxisOrder Order;
    for (std::int64_t Axis : Axes)
      Order.push_back(*resolveAxis(Axis, Rank));
    return selectAxes(L, Order);
  });
}

Array moveaxis(Array A, const AxisList &Source, const AxisList &Destination) {
  return changeLayout("moveaxis", std::move(A), [&](Layout &L) {
    if (Source.size() != Destination.size())
      return invalidArgument("source ", format(Source), " and destination ",
                             format(Destination), " differ in length");
    std::size_t Rank = L.Extents.size();
    SE_TRY_ASSIGN(AxisMask Moved, resolveAxes(Source, Rank));
    SE_TRY_ASSIGN(AxisMask Taken, resolveAxes(Destination, Rank));
    AxisOrder Order(Rank);
    for (std::size_t I = 0; I < Source.size(); ++I)
      Order[*resolveAxis(Destination[I], Rank)] = *resolveAxis(Source[I], Rank);
    std::size_t Place = 0;
    for (std::size_t Axis = 0; Axis < Rank; ++Axis) {
      if (hasAxis(Moved, Axis))
        continue;
      while (hasAxis(Taken, Place))
        ++Place;
      Order[Place++] = Axis;
    }
    return selectAxes(L, Order);
  });
}

Array swapaxes(Array A, AnyInteger First, AnyInteger Second) {
  return changeLayout("swapaxes", std::move(A), [&](Layout &L) {
    return swapAxes(L, First.Value, Second.Value);
  });
}

Array squeeze(Array A) {
  return changeLayout("squeeze", std::move(A), [](Layout &L) {
    return dropAxes(L, [&](std::size_t Axis) { return L.Extents[Axis] == 1; });
  });
}

Array squeeze(Array A, const AxisList &Axes) {
  return changeLayout("squeeze", std::move(A), [&](Layout &L) {
    SE_TRY_ASSIGN(AxisMask Mask, resolveAxes(Axes, L.Extents.size()));
    for (std::int64_t Axis : Axes)
      if (L.Extents[Axis] != 1)
        return invalidArgument("axis ", Axis, " of shape ", format(L.Extents),
                               " does not have extent 1");
    return dropAxes(L, [&](std::size_t Axis) { return hasAxis(Mask, Axis); });
  });
}

Array expandDims(Array A, const AxisList &Axes) {
  return changeLayout("expandDims", std::move(A), [&](Layout &L) {
    std::size_t Rank = L.Extents.size() + Axes.size();
    if (Rank > MaxRank)
      return invalidArgument("rank ", Rank, " is above the maximum of ",
                             MaxRank);
    SE_TRY_ASSIGN(AxisMask Added, resolveAxes(Axes, Rank));
    Layout View = withoutAxes(L);
    for (std::size_t Axis = 0, Old = 0; Axis < Rank; ++Axis) {
      if (hasAxis(Added, Axis)) {
        appendAxis(View, 1, 0);
      } else {
        appendAxis(View, L.Extents[Old], L.Steps[Old]);
        ++Old;
      }
    }
    L = std::move(View);
    return Error::success();
  });
}

Array flip(Array A) {
  return changeLayout("flip", std::move(A),
                      [](Layout &L) { return flipAxes(L, ~AxisMask{0}); });
}

Array flip(Array A, const AxisList &Axes) {
  return changeLayout("flip", std::move(A), [&](Layout &L) {
    SE_TRY_ASSIGN(AxisMask Mask, resolveAxes(Axes, L.Extents.size()));
    return flipAxes(L, Mask);
  });
}

Array broadcastTo(Array A, const Shape &Extents) {
  return stretch("broadcastTo", std::move(A), Extents);
}

Expected<Shape> detail::broadcastAllShapes(std::span<const Shape> Shapes) {
  return findCommonShape("broadcastShapes", Shapes);
}

void detail::broadcastInPlace(std::span<Array> Arrays) {
  Expected<Shape> Common = [&]() -> Expected<Shape> {
    std::vector<Shape> Shapes;
    for (const Array &A : Arrays) {
      SE_TRY(A.getStatus());
      Shapes.push_back(A.getShape());
    }
    return findCommonShape("broadcastArrays", Shapes);
  }();
  for (Array &A : Arrays)
    A = Common
            ? changeLayout("broadcastArrays", std::move(A),
                           [&](Layout &L) { return stretchLayout(L, *Common); })
            : makeFailedView(std::move(A), Common.takeError());
}

std::vector<Array> broadcastArrays(std::vector<Array> Arrays) {
  broadcastInPlace(Arrays);
  return Arrays;
}

Array view(Array A, DType Type) {
  // A wrapped slice may start anywhere in its allocation.
  std::int64_t StorageOffset =
      A.isOK() ? ArrayAccess::getBase(A)->ByteOffset : 0;
  return changeLayout("view", std::move(A), [&](Layout &L) {
    return reinterpret(L, Type, StorageOffset);
  });
}

Array real(Array A) {
  return changeLayout("real", std::move(A),
                      [](Layout &L) { return selectPart(L, 0); });
}

Array imag(Array A) {
  if (A.isOK() && !isComplex(A.getDType()))
    return broadcastTo(
        makeConstant("imag", {}, A.getDType(), {}, A.getDevice()),
        peekShape(A));
  return changeLayout("imag", std::move(A),
                      [](Layout &L) { return selectPart(L, 1); });
}

Array copy(Array A) { return copyAs("copy", std::move(A)); }

Array ascontiguousarray(Array A) {
  if (A.getRank() == 0)
    return reshape(std::move(A), 1);
  return makeContiguous("ascontiguousarray", std::move(A));
}

} // namespace streamexecutor
