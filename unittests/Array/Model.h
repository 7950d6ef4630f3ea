/// \file
/// A plain, eager array to compare the library with.

#pragma once

#include <functional>
#include <memory>

#include "ArrayTest.h"

namespace streamexecutor::test {

/// It has no strides: a view lists the place of each of its elements.
class Model {
public:
  Model(Integers Extents, Integers Elements);

  const Integers &getExtents() const { return Extents; }
  std::int64_t getRank() const { return std::ssize(Extents); }
  std::int64_t getSize() const { return std::ssize(Places); }
  bool isReadOnly() const { return IsReadOnly; }
  Integers getElements() const;

  Model copy() const { return {Extents, getElements()}; }
  Model slice(std::int64_t Axis, std::int64_t First, std::int64_t Count,
              std::int64_t Step) const;
  Model permute(const Integers &Axes) const;
  Model broadcastTo(const Integers &Target) const;
  /// A view if its places are evenly spaced along each axis; else a copy.
  Model reshape(const Integers &Target) const;

  /// For each result of a reduction, the elements that go into it, in order.
  std::vector<Integers> group(const Integers &Axes) const;

  void assign(const Integers &Elements) const;

private:
  /// Element `Position` of the view is element `ToOwn(Position)` of this one.
  Model select(const Integers &Target,
               const std::function<Integers(Integers)> &ToOwn) const;

  std::shared_ptr<Integers> Storage;
  Integers Extents;
  Integers Places;
  bool IsReadOnly = false;
};

} // namespace streamexecutor::test
