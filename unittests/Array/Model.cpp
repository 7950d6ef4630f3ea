#include "Model.h"

#include <algorithm>
#include <numeric>

namespace streamexecutor::test {

static std::int64_t multiplyAll(const Integers &Factors) {
  return std::accumulate(Factors.begin(), Factors.end(), std::int64_t{1},
                         std::multiplies<>());
}

Model::Model(Integers Extents, Integers Elements)
    : Storage(std::make_shared<Integers>(std::move(Elements))),
      Extents(std::move(Extents)), Places(Storage->size()) {
  std::iota(Places.begin(), Places.end(), 0);
}

Integers Model::getElements() const {
  Integers Elements = Places;
  for (std::int64_t &Element : Elements)
    Element = (*Storage)[Element];
  return Elements;
}

void Model::assign(const Integers &Elements) const {
  for (std::size_t I = 0; I < Places.size(); ++I)
    (*Storage)[Places[I]] = Elements.at(I);
}

Model Model::select(const Integers &Target,
                    const std::function<Integers(Integers)> &ToOwn) const {
  Model View = *this;
  View.Extents = Target;
  View.Places.resize(multiplyAll(Target));
  Integers Position(Target.size());
  for (std::int64_t &Place : View.Places) {
    Integers Own = ToOwn(Position);
    std::int64_t Flat = 0;
    for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
      Flat = Flat * Extents[Axis] + Own[Axis];
    Place = Places.at(Flat);
    for (std::size_t Axis = Target.size(); Axis-- > 0;) {
      if (++Position[Axis] < Target[Axis])
        break;
      Position[Axis] = 0;
    }
  }
  return View;
}

Model Model::slice(std::int64_t Axis, std::int64_t First, std::int64_t Count,
                   std::int64_t Step) const {
  Integers Target = Extents;
  Target[Axis] = Count;
  return select(Target, [&](Integers Position) {
    Position[Axis] = First + Position[Axis] * Step;
    return Position;
  });
}

Model Model::permute(const Integers &Axes) const {
  if (std::ranges::is_sorted(Axes))
    return *this;
  Integers Target = Axes;
  for (std::int64_t &Axis : Target)
    Axis = Extents[Axis];
  return select(Target, [&](const Integers &Position) {
    Integers Own(Axes.size());
    for (std::size_t I = 0; I < Axes.size(); ++I)
      Own[Axes[I]] = Position[I];
    return Own;
  });
}

Model Model::broadcastTo(const Integers &Target) const {
  Model View = select(Target, [&](Integers Position) {
    Position.erase(Position.begin(), Position.end() - getRank());
    for (std::size_t Axis = 0; Axis < Extents.size(); ++Axis)
      Position[Axis] %= Extents[Axis];
    return Position;
  });
  View.IsReadOnly = true;
  return View;
}

Model Model::reshape(const Integers &Target) const {
  std::int64_t Apart = getSize();
  for (std::size_t Axis = 0; Apart != 0 && Axis < Target.size(); ++Axis) {
    Apart /= Target[Axis];
    for (std::int64_t I = 0; I < getSize(); ++I)
      if (I / Apart % Target[Axis] != 0 &&
          Places[I] - Places[I - Apart] != Places[Apart] - Places[0])
        return {Target, getElements()};
  }
  Model View = *this;
  View.Extents = Target;
  return View;
}

std::vector<Integers> Model::group(const Integers &Axes) const {
  Integers Order(Extents.size());
  std::iota(Order.begin(), Order.end(), 0);
  auto IsKept = [&](std::int64_t Axis) {
    return std::ranges::count(Axes, Axis) == 0;
  };
  std::ranges::sort(Order, {}, [&](std::int64_t Axis) {
    return IsKept(Axis) ? Axis : Axis + getRank();
  });
  std::int64_t Count = 1;
  for (std::int64_t Axis : Order)
    Count *= IsKept(Axis) ? Extents[Axis] : 1;
  Integers Elements = permute(Order).getElements();
  std::vector<Integers> Groups(Count);
  for (std::int64_t I = 0; I < Count; ++I)
    Groups[I].assign(Elements.begin() + I * (getSize() / Count),
                     Elements.begin() + (I + 1) * (getSize() / Count));
  return Groups;
}

} // namespace streamexecutor::test
