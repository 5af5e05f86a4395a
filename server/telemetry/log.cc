#include "server/telemetry/log.h"

#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "core/error.h"

namespace sparsewire {
namespace {

using Json = nlohmann::ordered_json;

// Those of the entry that this thread is writing. spdlog itself carries only a text.
thread_local const Json* fields = nullptr;

std::string Dump(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

class Formatter : public spdlog::formatter {
 public:
  explicit Formatter(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time), absl::UTCTimeZone());
    const std::string level = fmt::to_string(spdlog::level::to_string_view(entry.level));
    const std::string message = fmt::to_string(entry.payload);
    const Json more = fields != nullptr ? *fields : Json::object();
    std::string line;
    if (json_) {
      Json all = {{"time", time}, {"level", level}, {"message", message}};
      all.update(more);
      line = Dump(all);
    } else {
      line = absl::StrCat(time, " ", level, " ",
                          absl::StrReplaceAll(message, {{"\n", "\\n"}, {"\r", "\\r"}}));
      for (const auto& [key, value] : more.items())
        absl::StrAppend(&line, " ", key, "=", Dump(value));
    }
    out.append(line + '\n');
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(json_); }

 private:
  bool json_;
};

// Lets a few entries through each second.
class Throttle {
 public:
  // How many were held back since the last one, or nothing if this one is.
  std::optional<int64_t> Pass() {
    constexpr int kMostPerSecond = 20;
    const int64_t second = absl::ToUnixSeconds(absl::Now());
    const std::lock_guard lock(mutex_);
    if (std::exchange(second_, second) != second) passed_ = 0;
    if (passed_ == kMostPerSecond) {
      ++held_back_;
      return std::nullopt;
    }
    ++passed_;
    return std::exchange(held_back_, 0);
  }

 private:
  std::mutex mutex_;
  int64_t second_ = 0;
  int passed_ = 0;
  int64_t held_back_ = 0;
};

spdlog::level::level_enum LevelOf(const absl::Status& status, bool wrote) {
  using enum absl::StatusCode;
  switch (status.code()) {
    case kOk:
      return wrote ? spdlog::level::info : spdlog::level::debug;
    case kUnauthenticated:
    case kPermissionDenied:
      return spdlog::level::warn;
    case kInternal:
    case kDataLoss:
    case kUnknown:
      return spdlog::level::err;
    case kResourceExhausted:
      return RetryHintOf(status) ? spdlog::level::debug : spdlog::level::err;
    case kUnavailable:
      return ReasonOf(status) == reason::kNotServing.name ? spdlog::level::debug
                                                          : spdlog::level::err;
    default:
      return spdlog::level::debug;
  }
}

}  // namespace

void StartLog(const std::string& format, const std::string& level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("server"));
  spdlog::set_formatter(std::make_unique<Formatter>(format == "json"));
  spdlog::set_level(spdlog::level::from_str(level));
}

void LogCall(const absl::Status& status, bool wrote, absl::FunctionRef<CallRecord()> record) {
  const spdlog::level::level_enum level = LevelOf(status, wrote);
  if (!spdlog::should_log(level)) return;
  // Apart, so that strangers cannot crowd out the server's own faults.
  static Throttle warnings;
  static Throttle errors;
  const bool throttled = !status.ok() && !spdlog::should_log(spdlog::level::debug);
  const std::optional<int64_t> held_back =
      throttled ? (level == spdlog::level::err ? errors : warnings).Pass() : 0;
  if (!held_back) return;

  const CallRecord call = record();
  Json own;
  for (const auto& [key, value] : {std::pair("request_id", call.request_id),
                                   {"rpc", call.rpc},
                                   {"name", call.name},
                                   {"principal", call.principal},
                                   {"peer", call.peer},
                                   {"status", absl::StatusCodeToString(status.code())},
                                   {"reason", ReasonOf(status)}}) {
    if (!value.empty()) own[key] = value;
  }
  own["seconds"] = absl::ToDoubleSeconds(absl::Trunc(call.took, absl::Microseconds(1)));
  if (*held_back > 0) own["unlogged_before"] = *held_back;
  fields = &own;
  spdlog::log(level, "{}", status.ok() ? "done" : std::string(status.message()));
  fields = nullptr;
}

}  // namespace sparsewire
