#include "streamexecutor/Error.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

#include "Support/Errors.h"

namespace streamexecutor {

Error::Error(absl::StatusCode Code, std::string_view Message)
    : Status(Code, detail::toPiece(Message)) {}

Error make_error(std::string_view Message) {
  return {absl::StatusCode::kUnknown, Message};
}

std::string consumeAndGetMessage(const Error &E) {
  return E ? E.getMessage() : "success";
}

void dieIfError(const Error &E) {
  if (E)
    detail::die(E);
}

namespace detail {

void die(const Error &E) {
  std::fprintf(stderr, "StreamExecutor error: %s\n", E.getMessage().c_str());
  std::exit(EXIT_FAILURE);
}

Error makeMissingValueError() {
  return internalError("an Expected was made from success, without a value");
}

Error withContext(std::string_view Context, const Error &Cause) {
  if (!Cause)
    return Cause;
  return {Cause.getCode(), concat(Context, ": ", Cause.getMessage())};
}

Error describeCurrentException(std::string_view Culprit) {
  try {
    throw;
  } catch (const std::exception &Thrown) {
    return make_error(concat(Culprit, " threw an exception: ", Thrown.what()));
  } catch (...) {
    return make_error(concat(Culprit, " threw an exception"));
  }
}

} // namespace detail
} // namespace streamexecutor
