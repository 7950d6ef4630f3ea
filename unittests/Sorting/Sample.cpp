#include "Sample.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "Executor/DTypes.h"

namespace streamexecutor::test {

using Number = std::complex<long double>;

static std::uint64_t makeInfinity(DType Part) {
  switch (Part) {
  case DType::Float16:
    return Half(Infinity).getBits();
  case DType::BFloat16:
    return BFloat16(Infinity).getBits();
  case DType::Float32:
    return std::bit_cast<std::uint32_t>(static_cast<float>(Infinity));
  default:
    return std::bit_cast<std::uint64_t>(Infinity);
  }
}

Sample::Sample(DType Type, const Shape &Extents, unsigned Seed)
    : Type(Type), Extents(Extents) {
  std::size_t Count = getByteCount(Type);
  for (std::int64_t Extent : Extents)
    Count *= Extent;
  Bytes.resize(Count);
  DType Part = detail::getPartType(Type);
  std::size_t Width = getByteCount(Part);
  std::uint64_t Sign = std::uint64_t{1} << (8 * Width - 1);
  std::uint64_t Top = makeInfinity(Part);
  const std::uint64_t Special[] = {0,   0,       1,       77,
                                   Top, Top - 1, Top + 1, Sign - 1};
  std::mt19937_64 Engine(Seed);
  for (std::size_t At = 0; At < Count; At += Width) {
    std::uint64_t Bits = Engine();
    if (Engine() % 3 == 0)
      Bits = Special[Bits % 8] | (Bits & Sign);
    if (Type == DType::Bool)
      Bits &= 1;
    std::memcpy(&Bytes[At], &Bits, Width);
  }
}

Sample::Sample(const Array &A)
    : Type(A.getDType()), Extents(A.getShape()),
      Bytes(A.getSize() * getByteCount(Type)) {
  endTestIfError(view(ravel(A), DType::UInt8).copyTo(Bytes));
}

Array Sample::upload() const {
  return reshape(view(asArray(Bytes), Type), Extents);
}

template <typename T> static T read(const std::uint8_t *From) {
  T Value;
  std::memcpy(static_cast<void *>(&Value), From, sizeof(T));
  return Value;
}

Number Sample::decode(std::int64_t Index) const {
  std::size_t Width = getByteCount(Type);
  const std::uint8_t *From = &Bytes[Index * Width];
  switch (Type) {
  case DType::Float16:
    return static_cast<float>(read<Half>(From));
  case DType::BFloat16:
    return static_cast<float>(read<BFloat16>(From));
  case DType::Float32:
    return read<float>(From);
  case DType::Float64:
    return read<double>(From);
  case DType::Complex64:
    return read<std::complex<float>>(From);
  case DType::Complex128:
    return read<std::complex<double>>(From);
  default:
    break;
  }
  std::uint64_t Bits = 0;
  std::memcpy(&Bits, From, Width);
  bool IsNegative = detail::isSignedInteger(Type) && From[Width - 1] >= 128;
  return Bits -
         (IsNegative ? std::ldexp(1.0L, 8 * static_cast<int>(Width)) : 0);
}

/// NumPy's order, except that NaN is last in both directions.
static std::array<long double, 3> makeKey(Number Value, SortOrder Order) {
  if (Order == SortOrder::Descending)
    Value = -Value;
  bool NoReal = std::isnan(Value.real());
  bool NoImaginary = std::isnan(Value.imag());
  return {2.0L * NoReal + NoImaginary, NoReal ? 0 : Value.real(),
          NoImaginary ? 0 : Value.imag()};
}

testing::AssertionResult Sample::startsWith(const Array &Values,
                                            const Array &Positions, int Axis,
                                            SortOrder Order,
                                            std::int64_t Count) const {
  const int Rank = static_cast<int>(Extents.size());
  Axis = (Axis + Rank) % Rank;
  const std::int64_t Length = Extents[Axis];
  Count = Count < 0 ? Length : Count;
  std::int64_t Outer = 1;
  std::int64_t Inner = 1;
  Shape Wanted;
  for (int I = 0; I < Rank; ++I) {
    Wanted.push_back(I == Axis ? Count : Extents[I]);
    if (I != Axis)
      (I < Axis ? Outer : Inner) *= Extents[I];
  }
  auto Fail = [&] {
    return testing::AssertionFailure()
           << Type << " " << Extents << ", axis " << Axis << ", order "
           << static_cast<int>(Order) << ", first " << Count << ": ";
  };
  const Sample Found(Values);
  const Integers Sources = integersOf(Positions);
  if (Found.Type != Type || Found.Extents != Wanted ||
      Positions.getDType() != DType::Int64 || Positions.getShape() != Wanted)
    return Fail() << "a result has the wrong type or shape";

  const std::size_t Width = getByteCount(Type);
  std::vector<std::array<long double, 3>> Keys(Length);
  Integers Right(Length);
  for (std::int64_t Slice = 0; Slice < Outer * Inner; ++Slice) {
    auto Locate = [&](std::int64_t Place, std::int64_t Extent) {
      return (Slice / Inner * Extent + Place) * Inner + Slice % Inner;
    };
    for (std::int64_t I = 0; I < Length; ++I)
      Keys[I] = makeKey(decode(Locate(I, Length)), Order);
    std::iota(Right.begin(), Right.end(), 0);
    std::stable_sort(Right.data(), Right.data() + Length,
                     [Key = Keys.data()](std::int64_t A, std::int64_t B) {
                       const long double *X = Key[A].data();
                       const long double *Y = Key[B].data();
                       int Part = X[0] != Y[0] ? 0 : 1 + (X[1] == Y[1]);
                       return X[Part] < Y[Part];
                     });
    for (std::int64_t I = 0; I < Count; ++I) {
      std::int64_t At = Locate(I, Count);
      if (Sources[At] != Right[I])
        return Fail() << "position " << At << " is " << Sources[At] << ", not "
                      << Right[I];
      if (std::memcmp(&Found.Bytes[At * Width],
                      &Bytes[Locate(Right[I], Length) * Width], Width) != 0)
        return Fail() << "value " << At << " has the wrong bits";
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult sortsRightly(const Array &A, int Axis,
                                      SortOrder Order) {
  // Reading `A` would store it, so that comes last.
  Array Values = sort(A, Axis, Order);
  Array Positions = argsort(A, Axis, Order);
  return Sample(A).startsWith(Values, Positions, Axis, Order);
}

std::vector<DeviceSlot> getGPUAndHostSlots() {
  std::vector<DeviceSlot> Slots = getDeviceSlots();
  std::erase_if(Slots, [](const DeviceSlot &Slot) {
    return Slot.PlatformName == "OpenCL" &&
           (!Slot.Index ||
            getDevice("OpenCL", *Slot.Index).getDescription().Kind !=
                DeviceKind::GPU);
  });
  return Slots;
}

} // namespace streamexecutor::test
