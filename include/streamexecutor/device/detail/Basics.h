/// \file
/// What the headers for kernels share, since NVRTC has no standard library.
/// Not for direct use.

#pragma once

#if defined(__CUDACC__) || defined(__SE_KERNELC__)
/// The compiler knows CUDA C++.
#define SE_DETAIL_CUDA
#define SE_DETAIL_ANYWHERE __host__ __device__
#else
#define SE_DETAIL_ANYWHERE
#endif

namespace streamexecutor::device::detail {

template <typename A, typename B> constexpr bool IsSame = false;
template <typename A> inline constexpr bool IsSame<A, A> = true;

template <bool Condition, typename A, typename B> struct Chooser {
  using Type = A;
};
template <typename A, typename B> struct Chooser<false, A, B> {
  using Type = B;
};
template <bool Condition, typename A, typename B>
using Choose = typename Chooser<Condition, A, B>::Type;

template <bool Condition> struct Requirement {};
template <> struct Requirement<true> {
  using Type = void;
};
template <bool Condition> using Require = typename Requirement<Condition>::Type;

/// A parameter that takes no part in deduction.
template <typename T> using Given = Choose<true, T, T>;

template <typename T, typename... Choices>
constexpr bool IsOneOf = (IsSame<T, Choices> || ...);

template <typename T>
constexpr bool IsInteger =
    IsOneOf<T, bool, char, signed char, unsigned char, short, unsigned short,
            int, unsigned, long, unsigned long, long long, unsigned long long>;

template <typename T> constexpr bool IsReal = IsOneOf<T, float, double>;

/// The unsigned integer of T's size, from 2 to 8 bytes.
template <typename T>
using BitsOf = Choose<sizeof(T) == 2, unsigned short,
                      Choose<sizeof(T) == 4, unsigned, unsigned long long>>;

SE_DETAIL_ANYWHERE inline void copyBytes(void *To, const void *From,
                                         decltype(sizeof(0)) Count) {
#ifdef __CUDACC_RTC__
  memcpy(To, From, Count);
#else
  __builtin_memcpy(To, From, Count);
#endif
}

template <typename To, typename From>
SE_DETAIL_ANYWHERE To bitCast(const From &Value) {
  static_assert(sizeof(To) == sizeof(From));
  To Result;
  copyBytes(&Result, &Value, sizeof(To));
  return Result;
}

} // namespace streamexecutor::device::detail
