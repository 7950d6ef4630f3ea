/// \file
/// Each conversion goes through the widest type of the source's kind, which
/// loses nothing and saves a loop for every pair of types.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "Executor/DTypes.h"

namespace streamexecutor::detail {
namespace {

template <typename T>
concept ComplexNumber = requires(T Value) { Value.imag(); };

template <typename Visitor> void visitType(DType Type, Visitor Visit) {
  switch (Type) {
  case DType::Bool:
    return Visit(bool{});
  case DType::Int8:
    return Visit(std::int8_t{});
  case DType::Int16:
    return Visit(std::int16_t{});
  case DType::Int32:
    return Visit(std::int32_t{});
  case DType::Int64:
    return Visit(std::int64_t{});
  case DType::UInt8:
    return Visit(std::uint8_t{});
  case DType::UInt16:
    return Visit(std::uint16_t{});
  case DType::UInt32:
    return Visit(std::uint32_t{});
  case DType::UInt64:
    return Visit(std::uint64_t{});
  case DType::Float16:
    return Visit(Half{});
  case DType::BFloat16:
    return Visit(BFloat16{});
  case DType::Float32:
    return Visit(float{});
  case DType::Float64:
    return Visit(double{});
  case DType::Complex64:
    return Visit(std::complex<float>{});
  case DType::Complex128:
    return Visit(std::complex<double>{});
  }
}

template <typename T> auto loadWidened(const unsigned char *Bytes) {
  if constexpr (std::is_same_v<T, bool>) {
    return std::int64_t{*Bytes != 0};
  } else {
    T Value;
    std::memcpy(static_cast<void *>(&Value), Bytes, sizeof(T));
    if constexpr (std::is_same_v<T, std::uint64_t>)
      return Value;
    else if constexpr (std::is_integral_v<T>)
      return std::int64_t{Value};
    else if constexpr (ComplexNumber<T>)
      return std::complex<double>(Value);
    else
      return static_cast<double>(Value);
  }
}

template <typename To, typename Wide> To narrow(Wide Value) {
  if constexpr (std::is_same_v<To, bool>) {
    return Value != Wide{};
  } else if constexpr (ComplexNumber<Wide> && !ComplexNumber<To>) {
    return narrow<To>(Value.real());
  } else if constexpr (ComplexNumber<To> && !ComplexNumber<Wide>) {
    return static_cast<typename To::value_type>(Value);
  } else if constexpr (std::is_integral_v<To> && std::is_same_v<Wide, double>) {
    using Limits = std::numeric_limits<To>;
    if (Value >= static_cast<double>(Limits::max()))
      return Limits::max();
    if (Value <= static_cast<double>(Limits::min()))
      return Limits::min();
    return std::isnan(Value) ? 0 : static_cast<To>(Value);
  } else {
    return static_cast<To>(Value);
  }
}

template <typename Wide>
[[gnu::noinline]] void storeNarrowed(const unsigned char *Widened,
                                     unsigned char *Destination, DType To,
                                     std::size_t Count) {
  visitType(To, [=]<typename T>(T) {
    for (std::size_t I = 0; I < Count; ++I) {
      T Value = narrow<T>(loadWidened<Wide>(Widened + I * sizeof(Wide)));
      std::memcpy(Destination + I * sizeof(T), &Value, sizeof(T));
    }
  });
}

} // namespace

void convertElements(const void *Source, DType From, void *Destination,
                     DType To, std::size_t Count) {
  if (From == To && From != DType::Bool && Count != 0) {
    std::memcpy(Destination, Source, Count * getByteCount(To));
    return;
  }
  const auto *In = static_cast<const unsigned char *>(Source);
  auto *Out = static_cast<unsigned char *>(Destination);
  visitType(From, [=]<typename T>(T) {
    using Wide = decltype(loadWidened<T>(In));
    constexpr std::size_t BlockCount = 256;
    unsigned char Block[BlockCount * sizeof(Wide)];
    for (std::size_t Done = 0; Done < Count; Done += BlockCount) {
      std::size_t Now = std::min(BlockCount, Count - Done);
      for (std::size_t I = 0; I < Now; ++I) {
        Wide Value = loadWidened<T>(In + (Done + I) * sizeof(T));
        std::memcpy(Block + I * sizeof(Wide), &Value, sizeof(Wide));
      }
      storeNarrowed<Wide>(Block, Out + Done * getByteCount(To), To, Now);
    }
  });
}

} // namespace streamexecutor::detail
