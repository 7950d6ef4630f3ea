/// \file
/// Host data that reaches the device a batch at a time.

#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "streamexecutor/array/Creation.h"

namespace streamexecutor {

class Batches;

namespace detail {

class BatchQueue;

/// Fills room for `Count` elements, and gives how many it wrote.
using BatchFiller =
    std::function<Expected<std::size_t>(void *Room, std::size_t Count)>;

/// Holds on to `Owner`, which may be null.
Batches makeBatches(std::shared_ptr<const void> Owner, const void *Elements,
                    std::size_t Count, DType Type, const Shape &Extents,
                    std::int64_t BatchSize);
Batches makeBatches(const Shape &Largest, DType Type, BatchFiller Fill);

} // namespace detail

/// A single pass over arrays, on the device that was current when it was made.
/// While one batch is in use, the next is uploaded on a stream of its own. A
/// batch is an ordinary array, and stays valid for as long as it is kept.
///
/// An error arrives as one failed batch, which is the last. For one thread.
class Batches {
public:
  class Iterator {
  public:
    // NOLINTBEGIN(readability-identifier-naming): as standard iterators have.
    using value_type = Array;
    using difference_type = std::ptrdiff_t;
    // NOLINTEND(readability-identifier-naming)

    const Array &operator*() const { return Parent->Current; }
    const Array *operator->() const { return &Parent->Current; }
    Iterator &operator++() {
      Parent->advance();
      return *this;
    }
    void operator++(int) { Parent->advance(); }
    bool operator==(std::default_sentinel_t /*End*/) const {
      return !Parent->Queue;
    }

  private:
    friend class Batches;
    explicit Iterator(Batches *Parent) : Parent(Parent) {}

    Batches *Parent;
  };

  Batches(Batches &&) noexcept;
  Batches &operator=(Batches &&) noexcept;
  /// Waits for the upload that is under way.
  ~Batches();

  /// Takes the next batch, so a second loop goes on where the first one left.
  Iterator begin() {
    advance();
    return Iterator(this);
  }
  std::default_sentinel_t end() const { return {}; }

private:
  friend class detail::BatchQueue;
  explicit Batches(std::unique_ptr<detail::BatchQueue> Queue);

  void advance();

  /// Null after the last batch.
  std::unique_ptr<detail::BatchQueue> Queue;
  Array Current;
};

/// Cuts a contiguous range, seen with this shape, into batches of `BatchSize`
/// along the first axis; the last may be shorter. One extent may be -1. A
/// temporary is kept; any other range must outlive the result, unchanged.
template <typename Range>
  requires ElementType<detail::RangeElement<Range>>
Batches batches(Range &&Elements, const Shape &Extents,
                detail::AnyInteger BatchSize) {
  auto Make = [&](std::shared_ptr<const void> Owner, const auto &Source) {
    return detail::makeBatches(
        std::move(Owner), std::data(Source), std::size(Source),
        getDType<detail::RangeElement<Range>>(), Extents, BatchSize.Value);
  };
  if constexpr (std::is_lvalue_reference_v<Range>) {
    return Make(nullptr, Elements);
  } else {
    auto Kept = std::make_shared<Range>(std::forward<Range>(Elements));
    return Make(Kept, *Kept);
  }
}
template <typename Range>
  requires ElementType<detail::RangeElement<Range>>
Batches batches(Range &&Elements, detail::AnyInteger BatchSize) {
  return batches(std::forward<Range>(Elements), -1, BatchSize);
}

/// Batches that `Fill(std::span<T>)` writes straight into page-locked memory,
/// which has room for shape `Largest`. It gives the number of elements that it
/// wrote, in whole steps of the first axis, or an Error; 0 ends the loop. It is
/// called on the loop's thread, one batch ahead.
template <ElementType T, typename Fn>
  requires std::is_invocable_r_v<Expected<std::size_t>, Fn &, std::span<T>>
Batches batches(const Shape &Largest, Fn Fill) {
  // Shared, because std::function cannot hold a move-only callable.
  return detail::makeBatches(
      Largest, getDType<T>(),
      [Held = std::make_shared<Fn>(std::move(Fill))](
          void *Room, std::size_t Count) -> Expected<std::size_t> {
        return (*Held)(std::span<T>(static_cast<T *>(Room), Count));
      });
}

} // namespace streamexecutor
