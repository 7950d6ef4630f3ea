/// \file
/// Shorthands for making and passing on errors.

#pragma once

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

// Some builds of Abseil have a string_view of their own.
inline absl::string_view toPiece(std::string_view Text) {
  return {Text.data(), Text.size()};
}
template <typename T> const T &toPiece(const T &Piece) { return Piece; }

/// Joins strings and numbers, whatever the locale.
template <typename... Pieces> std::string concat(const Pieces &...Parts) {
  return absl::StrCat(toPiece(Parts)...);
}

template <absl::StatusCode Code> struct ErrorMaker {
  template <typename... Pieces>
  [[gnu::cold, gnu::noinline]] Error operator()(const Pieces &...Parts) const {
    return {Code, concat(Parts...)};
  }
};

// NOLINTBEGIN(readability-identifier-naming): these are called as functions.
inline constexpr ErrorMaker<absl::StatusCode::kInvalidArgument> invalidArgument;
inline constexpr ErrorMaker<absl::StatusCode::kOutOfRange> outOfRange;
inline constexpr ErrorMaker<absl::StatusCode::kNotFound> notFound;
inline constexpr ErrorMaker<absl::StatusCode::kAlreadyExists> alreadyExists;
inline constexpr ErrorMaker<absl::StatusCode::kResourceExhausted> outOfMemory;
inline constexpr ErrorMaker<absl::StatusCode::kFailedPrecondition> badState;
inline constexpr ErrorMaker<absl::StatusCode::kUnavailable> unavailable;
inline constexpr ErrorMaker<absl::StatusCode::kUnimplemented> unsupported;
inline constexpr ErrorMaker<absl::StatusCode::kInternal> internalError;
// NOLINTEND(readability-identifier-naming)

/// `Cause` with "Context: " before its message. Success stays success.
Error withContext(std::string_view Context, const Error &Cause);

/// Describes the exception being handled as an error of `Culprit`.
Error describeCurrentException(std::string_view Culprit);

} // namespace streamexecutor::detail

/// Returns the Error that `...` gives, if it is a failure.
#define SE_TRY(...)                                                            \
  do {                                                                         \
    if (::streamexecutor::Error TryFailure = (__VA_ARGS__)) [[unlikely]]       \
      return TryFailure;                                                       \
  } while (false)

#define SE_PASTE_TOKENS(A, B) A##B
#define SE_PASTE(A, B) SE_PASTE_TOKENS(A, B)

/// Moves the value of an Expected into `Target`, which may be a declaration,
/// or returns its error.
#define SE_TRY_ASSIGN(Target, ...)                                             \
  auto SE_PASTE(TryResult, __LINE__) = (__VA_ARGS__);                          \
  if (!SE_PASTE(TryResult, __LINE__).hasValue()) [[unlikely]]                  \
    return SE_PASTE(TryResult, __LINE__).takeError();                          \
  Target = std::move(*SE_PASTE(TryResult, __LINE__))
