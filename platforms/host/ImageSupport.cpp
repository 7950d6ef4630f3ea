/// \file
/// What kernels from se-kernelc call: collectives, printf and special
/// functions.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <numbers>
#include <string>

#include "host/ImageKernel.h"
#include "streamexecutor/detail/HostImage.h"

namespace streamexecutor::detail {
namespace {

using std::uint32_t;
using enum HostCollective;

constexpr uint32_t WarpSize = 32;

/// The lane that PTX's shfl reads.
uint32_t findSourceLane(HostCollective What, uint32_t Lane, uint32_t Operand,
                        uint32_t Bounds) {
  uint32_t Segment = Bounds >> 8 & 31;
  uint32_t Limit = (Lane & Segment) | (Bounds & 31 & ~Segment);
  Operand &= 31;
  if (What == ShuffleUp)
    return Lane >= Limit + Operand ? Lane - Operand : Lane;
  uint32_t Source = What == ShuffleDown ? Lane + Operand
                    : What == ShuffleXor
                        ? Lane ^ Operand
                        : (Lane & Segment) | (Operand & ~Segment);
  return Source <= Limit ? Source : Lane;
}

/// `Here` has the lanes that take part, and `Alive` those that have not
/// returned.
void collectWarp(HostCollective What, HostExchange &Data, uint32_t First,
                 uint32_t Here, uint32_t Alive) {
  auto ForEachLane = [&](auto Body) {
    for (uint32_t Lane = 0; Lane < WarpSize; ++Lane)
      if (Here >> Lane & 1)
        Body(Lane, First + Lane);
  };
  auto FindLanes = [&](auto Holds) {
    uint32_t Found = 0;
    ForEachLane([&](uint32_t Lane, uint32_t T) {
      Found |= uint32_t{Holds(T)} << Lane;
    });
    return Found;
  };
  if (What <= ShuffleXor) {
    ForEachLane([&](uint32_t Lane, uint32_t T) {
      uint32_t From =
          findSourceLane(What, Lane, Data.Second[T], Data.Bounds[T]);
      Data.Result[T] = Alive >> From & 1 ? Data.Value[First + From] : 0;
    });
  } else if (What == MatchAny) {
    ForEachLane([&](uint32_t, uint32_t T) {
      Data.Result[T] = Data.Mask[T] & FindLanes([&](uint32_t Other) {
                         return Data.Value[Other] == Data.Value[T] &&
                                Data.Second[Other] == Data.Second[T];
                       });
    });
  } else {
    uint32_t Votes = FindLanes([&](uint32_t T) { return Data.Value[T] != 0; });
    ForEachLane([&](uint32_t, uint32_t T) {
      uint32_t For = Votes & Data.Mask[T];
      uint32_t Against = ~Votes & Here & Data.Mask[T];
      Data.Result[T] = What == Ballot ? For
                       : What == All  ? !Against
                       : What == Any  ? For != 0
                                      : !For || !Against;
    });
  }
}

/// Reads vprintf's arguments, each of which is aligned to its size.
class ArgumentReader {
public:
  explicit ArgumentReader(const void *Start)
      : Start(static_cast<const char *>(Start)) {}

  template <typename T> T next() {
    T Value{};
    Offset = (Offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    if (Start)
      std::memcpy(static_cast<void *>(&Value), Start + Offset, sizeof(T));
    Offset += sizeof(T);
    ++Count;
    return Value;
  }
  int getCount() const { return Count; }

private:
  const char *Start;
  std::size_t Offset = 0;
  int Count = 0;
};

void printConversion(std::string Conversion, ArgumentReader &Arguments) {
  for (std::size_t At = 0; (At = Conversion.find('*')) != std::string::npos;)
    Conversion.replace(At, 1, std::to_string(Arguments.next<int>()));
  const char *Format = Conversion.c_str();
  char Letter = Conversion.back();
  if (Letter == '%')
    std::putchar('%');
  else if (Letter == 's' || Letter == 'p')
    std::printf(Format, Arguments.next<const char *>());
  else if (std::strchr("aAeEfFgG", Letter))
    std::printf(Format, Arguments.next<double>());
  else if (Conversion.find_first_of("ljzt") != std::string::npos)
    std::printf(Format, Arguments.next<long long>());
  else
    std::printf(Format, Arguments.next<int>());
}

constexpr double RootPi = 1 / std::numbers::inv_sqrtpi;

} // namespace

void seHostCollect(uint32_t Collective, HostExchange *Exchange,
                   const uint32_t *Places, uint32_t Place) {
  auto What = static_cast<HostCollective>(Collective);
  uint32_t Size = getRunningBlockSize();
  auto IsHere = [&](uint32_t T) { return !Places || Places[T] == Place; };
  if (What >= BlockCount) {
    uint32_t For = 0;
    uint32_t Against = 0;
    for (uint32_t T = 0; T < Size; ++T)
      if (IsHere(T))
        ++(Exchange->Value[T] ? For : Against);
    std::fill_n(Exchange->Result.begin(), Size,
                What == BlockCount ? For
                : What == BlockAll ? Against == 0
                                   : For != 0);
    return;
  }
  for (uint32_t First = 0; First < Size; First += WarpSize) {
    uint32_t Here = 0;
    uint32_t Alive = 0;
    for (uint32_t Lane = 0; Lane < std::min(WarpSize, Size - First); ++Lane) {
      Here |= uint32_t{IsHere(First + Lane)} << Lane;
      Alive |= uint32_t{!Places || Places[First + Lane]} << Lane;
    }
    if (Here)
      collectWarp(What, *Exchange, First, Here, Alive);
  }
}

int seHostPrint(const char *Format, const void *Arguments) {
  if (!Format)
    return -1;
  ArgumentReader Reader(Arguments);
  flockfile(stdout);
  while (*Format) {
    std::size_t Length =
        *Format == '%' ? 1 + std::strspn(Format + 1, "-+ #.*0123456789hljzt")
                       : 0;
    if (!Length || !Format[Length] ||
        !std::strchr("%aAcdeEfFgGiopsuxX", Format[Length])) {
      std::putchar(*Format++);
      continue;
    }
    printConversion({Format, Length + 1}, Reader);
    Format += Length + 1;
  }
  std::fflush(stdout);
  funlockfile(stdout);
  return Reader.getCount();
}

double seHostScaledErfc(double X) {
  if (X < 10) {
    double Square = X * X;
    double Power = std::exp(Square);
    return std::isinf(Power)
               ? Power
               : Power * std::erfc(X) * (1 + std::fma(X, X, -Square));
  }
  // Laplace's continued fraction.
  double Tail = X;
  for (int K = 16; K > 0; --K)
    Tail = X + 0.5 * K / Tail;
  return 1 / (RootPi * Tail);
}

double seHostErfcInverse(double X) {
  if (X > 1.5)
    return -seHostErfcInverse(2 - X);
  if (X >= 0.5)
    return seHostErfInverse(1 - X);
  if (X == 0)
    return std::numeric_limits<double>::infinity();
  // Newton's method on log(erfc), which is concave and does not underflow.
  double Log = std::log(X);
  double Y = std::sqrt(-Log);
  for (int Step = 0; Step < 7; ++Step) {
    double Scaled = seHostScaledErfc(Y);
    Y += (std::log(Scaled) - std::fma(Y, Y, Log)) * Scaled * RootPi / 2;
  }
  return Y;
}

double seHostErfInverse(double X) {
  if (std::abs(X) > 0.5)
    return std::copysign(seHostErfcInverse(1 - std::abs(X)), X);
  double Y = X * RootPi / 2;
  for (int Step = 0; Step < 5; ++Step)
    Y -= (std::erf(Y) - X) * std::exp(Y * Y) * RootPi / 2;
  return Y;
}

} // namespace streamexecutor::detail
