#include <cmath>
#include <nlohmann/json.hpp>

#include "client/cli/report.h"

namespace sparsewire::cli {
namespace {

using Object = nlohmann::ordered_json;

double Milliseconds(absl::Duration duration) { return absl::ToDoubleMilliseconds(duration); }

Object Json(const VersionInfo& version) {
  return {{"version", version.version},
          {"dtype", NameOf(version.dtype)},
          {"rows", version.rows},
          {"columns", version.columns},
          {"entries", version.entries},
          {"stored_bytes", version.stored_bytes},
          {"created", absl::FormatTime(absl::RFC3339_sec, version.created, absl::UTCTimeZone())}};
}

Object Json(const std::string& name, const VersionInfo& version) {
  Object object = {{"name", name}};
  object.update(Json(version));
  return object;
}

Object Json(const NameInfo& name) {
  Object versions = Object::array();
  for (const VersionInfo& version : name.versions) versions.push_back(Json(version));
  return {{"name", name.name},
          {"generation", name.generation},
          {"current", name.current.empty() ? Object() : Object(name.current)},
          {"versions", versions}};
}

Object Json(const Stored& stored) {
  Object object = Json(stored.name.name, stored.version);
  object["generation"] = stored.name.generation;
  object["staged"] = stored.name.current != stored.version.version;
  return object;
}

Object Json(const Saved& saved) {
  Object object = Json(saved.name, saved.version);
  object["output"] = saved.output;
  return object;
}

Object Json(const Listing& names) {
  Object list = Object::array();
  for (const NameInfo& name : names) list.push_back(Json(name));
  return list;
}

Object Json(const Description& description) {
  Object object = Json(description.name.name, description.version);
  object.update(Json(description.name));
  object["resident_bytes"] = description.resident_bytes;
  object["plans"] = Object::array();
  for (const PlanInfo& plan : description.plans) {
    object["plans"].push_back({{"op", plan.op == Op::kNone ? "none" : "transpose"},
                               {"kernel", plan.kernel},
                               {"bytes", plan.bytes}});
  }
  return object;
}

Object Json(const Removed& removed) { return {{"name", removed.name}}; }

// JSON has no number for these three, so they are the strings that Protobuf's JSON uses.
Object Number(double value) {
  if (std::isfinite(value)) return value;
  return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
}

// A list of numbers, or a list of rows.
Object Values(const Dense& dense) {
  const View view = dense.view();
  Object values = Object::array();
  for (int64_t row = 0; row < view.rows(); ++row) {
    Object& list = dense.is_vector() ? values : values.emplace_back(Object::array());
    for (int64_t column = 0; column < view.columns(); ++column) {
      list.push_back(VisitValueType(
          view.dtype, [&]<typename T>(T) { return Number(view.At<T>(row, column)); }));
    }
  }
  return values;
}

Object Json(const Multiplied& product) {
  const auto& [name, call, y, output] = product;
  return {{"name", name},
          {"version", call.version},
          {"kernel", call.kernel},
          {"batch_size", call.batch_size},
          {"queue_ms", Milliseconds(call.queue_time)},
          {"compute_ms", Milliseconds(call.compute_time)},
          {"dtype", NameOf(y.view().dtype)},
          {"shape", y.array().shape},
          output ? Object{"output", *output} : Object{"values", Values(y)}};
}

Object Json(const ServerInfo& server) {
  return {{"release", server.release},
          {"backend", server.backend},
          {"device", server.device},
          {"max_message_bytes", server.max_message_bytes},
          {"max_admitted_bytes", server.max_admitted_bytes},
          {"max_extent", server.max_extent},
          {"max_batch", server.max_batch}};
}

Object Json(const Latencies& latencies) {
  return {{"mean", Milliseconds(latencies.mean())},
          {"p50", Milliseconds(latencies.Percentile(50))},
          {"p90", Milliseconds(latencies.Percentile(90))},
          {"p99", Milliseconds(latencies.Percentile(99))},
          {"max", Milliseconds(latencies.max())}};
}

Object Json(const LoadReport& report) {
  const auto& [arguments, name, version, loop, service] = report;
  Object calls_by_batch_size = Object::object();
  for (const auto& [size, calls] : service.calls_by_batch_size()) {
    calls_by_batch_size[absl::StrCat(size)] = calls;
  }
  return {{"name", name},
          {"version", version.version},
          {"concurrency", arguments.concurrency},
          {"connections", arguments.connections},
          {"width", arguments.width},
          {"transpose", arguments.transpose},
          {"seconds", absl::ToDoubleSeconds(loop.elapsed)},
          {"calls", loop.latencies.count()},
          {"wrong_answers", loop.wrong_answers},
          {"failed_calls", loop.failed_calls},
          {"calls_per_second", loop.calls_per_second()},
          {"latency_ms", Json(loop.latencies)},
          {"mean_queue_ms", Milliseconds(service.mean_queue_time())},
          {"mean_compute_ms", Milliseconds(service.mean_compute_time())},
          {"mean_batch_size", service.mean_batch_size()},
          {"calls_by_batch_size", calls_by_batch_size},
          {"calls_by_kernel", service.calls_by_kernel()}};
}

}  // namespace

std::string ToJson(const Report& report) {
  const Object object = std::visit([](const auto& outcome) { return Json(outcome); }, report);
  // A path need not be UTF-8.
  return object.dump(-1, ' ', false, Object::error_handler_t::replace) + "\n";
}

}  // namespace sparsewire::cli
