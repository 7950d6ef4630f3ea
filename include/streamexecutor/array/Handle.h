/// \file
/// The Array class.

#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <utility>
#include <vector>

#include "streamexecutor/DType.h"
#include "streamexecutor/Device.h"
#include "streamexecutor/array/Index.h"
#include "streamexecutor/array/Scalar.h"
#include "streamexecutor/array/Shape.h"

namespace streamexecutor {

class ArrayOrScalar;
class IndexedArray;

namespace detail {
class Node;
class SharedLayout;
} // namespace detail

/// A handle to elements on a device, or to the expression that will give them.
/// Copies of a handle, and views, share their storage, even through `const`.
///
/// Functions take arrays by value so that a temporary is gone as soon as it is
/// used: only what the program can still name is ever kept or stored.
class Array {
public:
  /// A failed array, like one that was moved from.
  Array() = default;
  Array(const Array &Other);
  Array(Array &&Other) noexcept
      : Base(std::exchange(Other.Base, nullptr)),
        View(std::exchange(Other.View, nullptr)) {}
  /// Rebinds the handle. To write elements, use assign.
  Array &operator=(Array Other) & noexcept {
    std::swap(Base, Other.Base);
    std::swap(View, Other.View);
    return *this;
  }
  ~Array() {
    if (Base)
      release();
  }

  Shape getShape() const;
  std::int64_t getRank() const;
  std::int64_t getSize() const;
  DType getDType() const;
  /// The current device, for the result of a bad operation.
  Device getDevice() const;

  /// The error known so far. Evaluates nothing.
  Error getStatus() const;
  bool isOK() const { return !getStatus(); }
  /// Gives getStatus(), and clears the failure that a refused write left.
  Error takeError() const;

  /// A view. Takes integers, Slice, NewAxis and Ellipsis, or a span of Index.
  template <typename... Indices>
    requires(std::is_convertible_v<const Indices &, Index> && ...)
  IndexedArray operator()(const Indices &...Each) const &;
  template <typename... Indices>
    requires(std::is_convertible_v<const Indices &, Index> && ...)
  IndexedArray operator()(const Indices &...Each) &&;
  IndexedArray operator()(std::span<const Index> Indices) const;

  /// Writes `Source`, broadcast and converted, into this array's storage.
  const Array &assign(ArrayOrScalar Source) const;

  /// This array if it is on `Target` already; else a copy there.
  Array to(const Device &Target) const;

  /// The elements in row-major order, converted as by astype. Blocks.
  template <ElementType T> Expected<std::vector<T>> toVector() const {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, char, T>;
    std::vector<Stored> Elements;
    auto Resize = [](void *Vector, std::size_t Count) -> void * {
      auto &Typed = *static_cast<std::vector<Stored> *>(Vector);
      Typed.resize(Count);
      return Typed.data();
    };
    if (Error E = read(streamexecutor::getDType<T>(), &Elements, Resize))
      return E;
    if constexpr (std::is_same_v<T, bool>)
      return std::vector<bool>(Elements.begin(), Elements.end());
    else
      return Elements;
  }

  /// The same into a contiguous range of exactly getSize() elements.
  template <typename Range> Error copyTo(Range &&Destination) const {
    using T = std::remove_pointer_t<decltype(std::data(Destination))>;
    static_assert(!std::is_const_v<T>, "the destination is read-only");
    return read("copyTo", streamexecutor::getDType<T>(), std::data(Destination),
                std::size(Destination));
  }

  /// The only element, converted as by astype. Blocks.
  template <ElementType T> Expected<T> item() const {
    T Value{};
    if (Error E = read("item", streamexecutor::getDType<T>(), &Value, 1))
      return E;
    return Value;
  }

private:
  friend struct detail::ArrayAccess;

  static IndexedArray index(Array Whole, std::span<const Index> Indices);
  void release();
  Error read(const char *Operation, DType Type, void *Destination,
             std::size_t Count) const;
  Error read(DType Type, void *Vector,
             void *(*Resize)(void *, std::size_t)) const;

  detail::Node *Base = nullptr;
  /// Null for all of the base, as it is.
  const detail::SharedLayout *View = nullptr;
};

/// A parameter that takes an array or a C++ number.
class ArrayOrScalar {
public:
  ArrayOrScalar(Array Value) : Elements(std::move(Value)) {}
  template <typename T>
    requires std::is_convertible_v<T, Scalar>
  ArrayOrScalar(T Value) : Number(Value), IsScalar(true) {}

private:
  friend struct detail::ArrayAccess;

  Array Elements;
  Scalar Number = false;
  bool IsScalar = false;
};

/// The result of indexing. Assigning to it while it is still a temporary, as in
/// `A(0) = B`, writes into the storage. Once named it cannot be assigned to.
class IndexedArray : public Array {
public:
  IndexedArray(const IndexedArray &) = default;
  IndexedArray(IndexedArray &&) noexcept = default;
  ~IndexedArray() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator): these write elements.
  void operator=(ArrayOrScalar Source) && { assign(std::move(Source)); }
  void operator=(const IndexedArray &Source) && { assign(Source); }
  void operator=(IndexedArray &&Source) && noexcept {
    assign(std::move(Source));
  }
  // NOLINTEND(misc-unconventional-assign-operator)

private:
  friend class Array;
  explicit IndexedArray(Array View) : Array(std::move(View)) {}
};

template <typename... Indices>
  requires(std::is_convertible_v<const Indices &, Index> && ...)
IndexedArray Array::operator()(const Indices &...Each) const & {
  return index(*this, std::array<Index, sizeof...(Each)>{Index(Each)...});
}

template <typename... Indices>
  requires(std::is_convertible_v<const Indices &, Index> && ...)
IndexedArray Array::operator()(const Indices &...Each) && {
  return index(std::move(*this),
               std::array<Index, sizeof...(Each)>{Index(Each)...});
}

inline IndexedArray Array::operator()(std::span<const Index> Indices) const {
  return index(*this, Indices);
}

namespace detail {

Expected<MemoryRange> bindArray(const Array &A, Stream &S, DType Type,
                                bool IsWritten);
Expected<MemoryHandle> readArray(const Array &A, Stream &S, DType Type);

/// Lets Stream::thenLaunch and Stream::thenCopyD2H take an array.
template <std::derived_from<Array> Source> struct ForeignMemory<Source> {
  template <typename T>
  static Expected<MemoryRange> bind(const void *A, Stream &S) {
    return bindArray(*static_cast<const Source *>(A), S,
                     getDType<std::remove_const_t<T>>(), !std::is_const_v<T>);
  }
  template <typename T>
  static Expected<GlobalDeviceMemory<T>> read(const Array &A, Stream &S) {
    Expected<MemoryHandle> Elements = readArray(A, S, getDType<T>());
    if (!Elements)
      return Elements.takeError();
    return makeDeviceMemory<T>(std::move(*Elements));
  }
};

} // namespace detail

/// Evaluates, and prints as NumPy's `str` does, or prints the error.
std::ostream &operator<<(std::ostream &Out, const Array &A);

} // namespace streamexecutor
