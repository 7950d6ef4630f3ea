#include "IO/NpyWriter.h"

#include <algorithm>
#include <vector>

#include "Array/Check.h"
#include "IO/AtomicFile.h"
#include "IO/NpyHeader.h"
#include "streamexecutor/array/Evaluation.h"
#include "streamexecutor/array/Files.h"
#include "streamexecutor/array/Views.h"

namespace streamexecutor {
namespace detail {
namespace {

constexpr std::int64_t PieceBytes = std::int64_t{8} << 20;

Error saveNpy(const std::string &Path, const Array &A) {
  SE_TRY_ASSIGN(NpyWriter Writer, NpyWriter::create(A));
  SE_TRY_ASSIGN(auto File, AtomicFile::create(Path));
  for (std::uint64_t Offset = 0; Offset < Writer.getByteCount();) {
    SE_TRY_ASSIGN(std::string_view Bytes, Writer.next());
    SE_TRY(File->write(Offset, Bytes));
    Offset += Bytes.size();
  }
  return File->commit();
}

} // namespace

Expected<NpyWriter> NpyWriter::create(const Array &A) {
  SE_TRY(A.getStatus());
  NpyHeader Header{A.getShape(), A.getDType()};
  Header.IsFortranOrder =
      !getLayout(A).isContiguous() && getLayout(transpose(A)).isContiguous();
  SE_TRY_ASSIGN(std::string Text, Header.print());
  SE_TRY(eval(A));
  SE_TRY(awaitChecks(A));
  Array Ordered = Header.IsFortranOrder ? transpose(A) : A;
  if (getLayout(Ordered).isContiguous())
    Ordered = reshape(std::move(Ordered), A.getSize());
  return NpyWriter(std::move(Ordered), std::move(Text));
}

std::uint64_t NpyWriter::getByteCount() const {
  return Header.size() + (Elements.getSize() *
                          streamexecutor::getByteCount(Elements.getDType()));
}

/// Fixes the outer indices, and takes a range of the first axis whose steps are
/// no larger than a piece.
Array NpyWriter::selectPiece() const {
  std::int64_t Room =
      PieceBytes / streamexecutor::getByteCount(Elements.getDType());
  std::vector<Index> Indices;
  std::int64_t Step = Elements.getSize();
  for (std::int64_t Extent : Elements.getShape()) {
    Step /= Extent;
    std::int64_t At = ElementsGiven / Step % Extent;
    if (Step <= Room) {
      Indices.emplace_back(Slice(At, std::min(Extent, At + (Room / Step))));
      break;
    }
    Indices.emplace_back(At);
  }
  return Elements(std::span<const Index>(Indices));
}

Expected<std::string_view> NpyWriter::next() {
  if (!std::exchange(HasGivenHeader, true))
    return std::string_view(Header);
  if (ElementsGiven == Elements.getSize()) {
    std::string().swap(Piece);
    return std::string_view();
  }
  SE_TRY(Elements.getStatus());
  Array Flat = ravel(selectPiece());
  ElementsGiven += Flat.getSize();
  Array Bytes = view(std::move(Flat), DType::UInt8);
  Piece.resize(Bytes.getSize());
  SE_TRY(Bytes.copyTo(
      std::span(reinterpret_cast<std::uint8_t *>(Piece.data()), Piece.size())));
  return std::string_view(Piece);
}

} // namespace detail

Error save(const detail::AnyPath &Path, const Array &A) {
  return detail::withContext(detail::describeUse("save", Path.Text),
                             detail::saveNpy(Path.Text, A));
}

} // namespace streamexecutor
