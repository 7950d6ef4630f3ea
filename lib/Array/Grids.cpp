/// \file
/// Functions of the coordinates: triangles, diagonals, meshgrid and diff.

#include <algorithm>

#include "Array/Arguments.h"
#include "Array/Composing.h"
#include "Array/Gather.h"
#include "Array/Views.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Rearranging.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {

using namespace detail;

namespace {

using Comparison = Array (*)(ArrayOrScalar, ArrayOrScalar);

/// Zeros unless `IsKept(Column, Row + Diagonal)`.
Array keepBand(std::string_view Operation, Array A, std::int64_t Diagonal,
               Comparison IsKept) {
  return compose(Operation, A, [&]() -> Expected<Array> {
    const Shape &Extents = peekShape(A);
    if (Extents.empty())
      return invalidArgument("shape () has no rows and columns");
    std::int64_t Columns = Extents[-1];
    std::int64_t Rows = Extents.size() == 1 ? Columns : Extents[-2];
    SE_TRY(checkShape({Rows, Columns}, A.getDType()));
    Device On = A.getDevice();
    Array Boundary = add(makeCoordinates(Operation, Rows, 0, 2, On),
                         std::clamp(Diagonal, -Rows, Columns));
    return where(IsKept(makeCoordinates(Operation, Columns, 1, 2, On),
                        std::move(Boundary)),
                 std::move(A), false);
  });
}

Error selectDiagonal(Layout &L, std::int64_t Diagonal, std::int64_t RowAxis,
                     std::int64_t ColumnAxis) {
  std::size_t Rank = L.Extents.size();
  if (Rank < 2)
    return invalidArgument("shape ", format(L.Extents),
                           " has fewer than two axes");
  SE_TRY_ASSIGN(AxisMask Both, resolveAxes({RowAxis, ColumnAxis}, Rank));
  std::int64_t Rows = L.Extents[RowAxis];
  std::int64_t Columns = L.Extents[ColumnAxis];
  std::int64_t RowStep = L.Steps[*resolveAxis(RowAxis, Rank)];
  std::int64_t ColumnStep = L.Steps[*resolveAxis(ColumnAxis, Rank)];
  Diagonal = std::clamp(Diagonal, -Rows, Columns);
  std::int64_t FirstRow = std::max<std::int64_t>(-Diagonal, 0);
  std::int64_t FirstColumn = std::max<std::int64_t>(Diagonal, 0);

  Layout View = withoutAxes(L);
  View.IsReadOnly = true;
  View.Offset += (FirstRow * RowStep) + (FirstColumn * ColumnStep);
  for (std::size_t Axis = 0; Axis < Rank; ++Axis)
    if (!hasAxis(Both, Axis))
      appendAxis(View, L.Extents[Axis], L.Steps[Axis]);
  appendAxis(View, std::min(Rows - FirstRow, Columns - FirstColumn),
             RowStep + ColumnStep);
  L = std::move(View);
  return Error::success();
}

Expected<Array> makeDiagonalMatrix(Array Vector, std::int64_t Diagonal) {
  if (Vector.getRank() != 1)
    return invalidArgument("needs one axis or two, not shape ",
                           format(peekShape(Vector)));
  std::int64_t Side = 0;
  if (Diagonal == INT64_MIN ||
      __builtin_add_overflow(Vector.getSize(), std::abs(Diagonal), &Side))
    return invalidArgument("diagonal ", Diagonal, " is too far out");
  SE_TRY(checkShape({Side, Side}, Vector.getDType()));
  // Each element goes to the column in which the diagonal meets it.
  Array Row = pad(std::move(Vector), {std::max<std::int64_t>(Diagonal, 0),
                                      std::max<std::int64_t>(-Diagonal, 0)});
  return keepBand("diag", std::move(Row), Diagonal, equal);
}

Error spreadOverGrid(std::span<Array> Arrays, GridIndexing Indexing) {
  for (const Array &Each : Arrays)
    SE_TRY(checkTogether("meshgrid", Arrays[0], Each));
  bool Swaps = Indexing == GridIndexing::XY && Arrays.size() > 1;
  auto Pair = [&](std::size_t I) { return Swaps && I < 2 ? 1 - I : I; };
  Shape Grid;
  for (std::size_t Axis = 0; Axis < Arrays.size(); ++Axis)
    Grid.push_back(Arrays[Pair(Axis)].getSize());
  for (std::size_t I = 0; I < Arrays.size(); ++I) {
    Array &Each = Arrays[I];
    SE_TRY(withContext("meshgrid", checkShape(Grid, Each.getDType())));
    Shape Line = makeAxisShape(Grid.size(), Pair(I), Each.getSize());
    Each = copy(broadcastTo(reshape(std::move(Each), Line), Grid));
  }
  return Error::success();
}

template <typename List> List makeGrid(List Arrays, GridIndexing Indexing) {
  if (Error E = spreadOverGrid(Arrays, Indexing))
    std::ranges::fill(Arrays, makeFailed(E));
  return Arrays;
}

} // namespace

Array tril(Array A, AnyInteger Diagonal) {
  return keepBand("tril", std::move(A), Diagonal.Value, lessEqual);
}

Array triu(Array A, AnyInteger Diagonal) {
  return keepBand("triu", std::move(A), Diagonal.Value, greaterEqual);
}

Array diagonal(Array A, AnyInteger Diagonal, AnyInteger Rows,
               AnyInteger Columns) {
  return changeLayout("diagonal", std::move(A), [&](Layout &L) {
    return selectDiagonal(L, Diagonal.Value, Rows.Value, Columns.Value);
  });
}

Array diag(Array A, AnyInteger Diagonal) {
  if (A.getRank() == 2)
    return diagonal(std::move(A), Diagonal);
  return compose("diag", A, [&] {
    return makeDiagonalMatrix(std::move(A), Diagonal.Value);
  });
}

std::array<Array, 2> meshgrid(Array X, Array Y, GridIndexing Indexing) {
  return makeGrid(std::array{std::move(X), std::move(Y)}, Indexing);
}

std::array<Array, 3> meshgrid(Array X, Array Y, Array Z,
                              GridIndexing Indexing) {
  return makeGrid(std::array{std::move(X), std::move(Y), std::move(Z)},
                  Indexing);
}

std::vector<Array> meshgrid(ArrayList Arrays, GridIndexing Indexing) {
  return makeGrid(std::move(Arrays.Items), Indexing);
}

Array diff(Array A, AnyInteger Order, AnyInteger Axis) {
  return compose("diff", A, [&]() -> Expected<Array> {
    if (Order.Value == 0)
      return std::move(A);
    if (Order.Value < 0)
      return invalidArgument("the order ", Order.Value, " is negative");
    SE_TRY_ASSIGN(std::size_t Along, resolveAxis(Axis.Value, A.getRank()));
    std::int64_t Extent = peekShape(A)[Along];
    std::int64_t Left = std::max<std::int64_t>(Extent - Order.Value, 0);
    if (Left == 0 || A.getSize() == 0)
      return copy(sliceAxis(std::move(A), Along, 0, Left));
    auto *Compare = A.getDType() == DType::Bool ? notEqual : subtract;
    while (Extent-- > Left) {
      Array Later = sliceAxis(A, Along, 1, Extent);
      A = Compare(std::move(Later), sliceAxis(std::move(A), Along, 0, Extent));
    }
    return std::move(A);
  });
}

} // namespace streamexecutor
