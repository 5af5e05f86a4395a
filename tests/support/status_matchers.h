#pragma once

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>

#include "core/error.h"

namespace sparsewire {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// The value of a result that the test needs in order to go on. An error fails the test.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

// Matches a failure with this reason, whose text contains `text`.
MATCHER_P2(Fails, reason, text,
           absl::StrCat("fails with ", reason.name, " and says ", Quoted(text))) {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return status.code() == reason.code && ReasonOf(status) == reason.name &&
         status.message().find(text) != absl::string_view::npos;
}

}  // namespace sparsewire

#define EXPECT_OK(expression) EXPECT_THAT(expression, ::sparsewire::IsOk())
#define ASSERT_OK(expression) ASSERT_THAT(expression, ::sparsewire::IsOk())
