/// \file
/// What goes between the parentheses of `A(...)`.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "streamexecutor/LaunchDimensions.h"

namespace streamexecutor {

class Array;
class SelectedArray;

namespace detail {

struct ArrayAccess;

struct NoneTag {};
struct NewAxisTag {};
struct EllipsisTag {};

/// An integer, or `None`.
struct SliceBound {
  constexpr SliceBound(NoneTag /*Open*/) {}
  template <Integer T>
  constexpr SliceBound(T Number) : Value(toInt64(Number)) {}

  std::optional<std::int64_t> Value;
};

} // namespace detail

/// An open end of a Slice.
inline constexpr detail::NoneTag None;
/// Inserts an axis of extent 1.
inline constexpr detail::NewAxisTag NewAxis;
/// Stands for as many whole axes as the other indices leave.
inline constexpr detail::EllipsisTag Ellipsis;

/// Python's `Start:Stop:Step`.
struct Slice {
  /// The whole axis.
  constexpr Slice() = default;
  constexpr Slice(detail::SliceBound Start, detail::SliceBound Stop,
                  detail::SliceBound Step = 1)
      : Start(Start.Value), Stop(Stop.Value), Step(Step.Value.value_or(1)) {}

  std::optional<std::int64_t> Start;
  std::optional<std::int64_t> Stop;
  std::int64_t Step = 1;
};

/// One index of any kind, for lists whose length is known only at run time.
class Index {
public:
  template <detail::Integer T>
  Index(T Position) : Choice(detail::toInt64(Position)) {}
  Index(const Slice &Range) : Choice(Range) {}
  Index(detail::NewAxisTag Tag) : Choice(Tag) {}
  Index(detail::EllipsisTag Tag) : Choice(Tag) {}
  /// Integers, or a Bool mask.
  Index(Array Positions);
  Index(SelectedArray Positions);

private:
  friend struct detail::ArrayAccess;
  std::variant<std::int64_t, Slice, detail::NewAxisTag, detail::EllipsisTag,
               std::shared_ptr<const Array>>
      Choice;
};

} // namespace streamexecutor
