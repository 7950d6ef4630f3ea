/// \file
/// Error and Expected<T>: how every fallible call reports its outcome.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"

namespace streamexecutor {

/// Success, or a failure with a code and a message. Cheap to copy.
class [[nodiscard]] Error {
public:
  /// Success.
  Error() = default;
  Error(absl::Status Status) : Status(std::move(Status)) {}
  Error(absl::StatusCode Code, std::string_view Message);

  static Error success() { return {}; }

  /// True on *failure*.
  explicit operator bool() const { return !Status.ok(); }
  operator absl::Status() const { return Status; }

  /// Empty on success.
  std::string getMessage() const { return std::string(Status.message()); }
  absl::StatusCode getCode() const { return Status.code(); }

private:
  absl::Status Status;
};

/// A failure with the code `kUnknown`.
Error make_error(std::string_view Message);

/// Discards an error on purpose.
inline void consumeError(const Error & /*Ignored*/) {}

/// The error's message, or "success".
std::string consumeAndGetMessage(const Error &E);

/// On failure, prints the message and exits the process with `EXIT_FAILURE`.
void dieIfError(const Error &E);

namespace detail {
[[noreturn]] void die(const Error &E);
Error makeMissingValueError();
} // namespace detail

/// A value, or the Error that prevented it. Reading the value of a failed
/// Expected ends the process as getOrDie does.
template <typename T> class [[nodiscard]] Expected {
public:
  Expected(Error E)
      : Failure(E ? std::move(E) : detail::makeMissingValueError()) {}
  Expected(absl::Status Status) : Expected(Error(std::move(Status))) {}

  template <typename U = T>
    requires(!std::is_same_v<std::remove_cvref_t<U>, Expected> &&
             !std::is_same_v<std::remove_cvref_t<U>, Error> &&
             std::is_convertible_v<U, T>)
  Expected(U &&Init) : Value(std::in_place, std::forward<U>(Init)) {}

  bool hasValue() const { return Value.has_value(); }

  /// True when there is a value. Expected<bool> lacks this conversion, which
  /// would read as the value itself.
  explicit operator bool() const
    requires(!std::is_same_v<std::remove_cv_t<T>, bool>)
  {
    return hasValue();
  }

  /// The failure, or success if there is a value.
  Error takeError() const { return Failure; }

  T &get() & {
    if (!Value)
      detail::die(Failure);
    return *Value;
  }
  const T &get() const & {
    if (!Value)
      detail::die(Failure);
    return *Value;
  }
  /// By value, so that `for (X : *makeList())` does not dangle.
  T get() && { return std::move(get()); }

  T &operator*() & { return get(); }
  const T &operator*() const & { return get(); }
  T operator*() && { return std::move(get()); }
  T *operator->() { return &get(); }
  const T *operator->() const { return &get(); }

private:
  std::optional<T> Value;
  Error Failure;
};

/// The value; on failure, prints the message and exits with `EXIT_FAILURE`.
template <typename T> T getOrDie(Expected<T> Result) {
  return std::move(Result).get();
}

} // namespace streamexecutor
