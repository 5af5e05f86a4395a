#include <array>

#include "client/cli/json_values.h"
#include "client/cli/report.h"

namespace sparsewire::cli {
namespace {

double Seconds(absl::Duration duration) { return absl::ToDoubleSeconds(duration); }

Object NullIfEmpty(const std::string& text) { return text.empty() ? Object() : Object(text); }

template <typename T>
Object OrNull(const std::optional<T>& value) {
  return value ? Object(*value) : Object();
}

Object Json(std::optional<LabelKind> kind) {
  return kind == LabelKind::kNone ? Object() : Object(NameOrUnknown(kind));
}

Object Json(const VersionInfo& version) {
  return {{"version", version.version},
          {"format", NameOrUnknown(version.format)},
          {"dtype", NameOrUnknown(version.dtype)},
          {"shape", version.shape},
          {"batch", OrNull(version.batch)},
          {"rows", version.rows},
          {"columns", version.columns},
          {"row_labels", Json(version.row_labels)},
          {"column_labels", Json(version.column_labels)},
          {"entries", version.entries},
          {"stored_bytes", version.stored_bytes},
          {"create_time",
           absl::FormatTime(absl::RFC3339_sec, version.create_time, absl::UTCTimeZone())}};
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
          {"current", NullIfEmpty(name.current)},
          {"versions", versions}};
}

Object Json(const Stored& stored) {
  Object object = Json(stored.name.name, stored.version);
  object["generation"] = stored.name.generation;
  object["staged"] = stored.name.current != stored.version.version;
  if (stored.filter_shape) object["filter_shape"] = *stored.filter_shape;
  if (stored.images_shape) object["images_shape"] = *stored.images_shape;
  if (stored.nodes_without_edges > 0) object["nodes_without_edges"] = stored.nodes_without_edges;
  return object;
}

Object Json(const Written& file) {
  Object object = {{"output", file.output},
                   {"format", NameOf(file.outline.format)},
                   {"dtype", NameOf(file.outline.dtype)},
                   {"shape", file.outline.shape},
                   {"batch", OrNull(file.outline.batch)},
                   {"entries", file.entries}};
  if (!file.labels.files.empty()) object["label_files"] = file.labels.files;
  if (file.labels.left_out > 0) object["labels_left_out"] = file.labels.left_out;
  return object;
}

Object Json(const Saved& saved) {
  Object object = {{"name", saved.name}, {"version", saved.version}};
  object.update(Json(saved.file));
  return object;
}

Object Json(const Drawn& drawn) {
  return {{"name", drawn.name},
          {"version", drawn.version.version},
          {"output", drawn.output},
          {"width", drawn.width},
          {"height", drawn.height}};
}

Object Json(const Listing& names) {
  Object list = Object::array();
  for (const NameInfo& name : names) list.push_back(Json(name));
  return list;
}

Object Json(const Structure& structure, const VersionInfo& version) {
  const bool has_symmetry = structure.symmetry || HasSymmetry(version);
  const Picture& picture = structure.picture;
  return {{"entries", structure.entries},
          {"explicit_zeros", structure.explicit_zeros},
          {"shortest_row", structure.shortest_row},
          {"median_row", structure.median_row},
          {"longest_row", structure.longest_row},
          {"empty_rows", structure.empty_rows},
          {"symmetry", has_symmetry ? Object(NameOrUnknown(structure.symmetry)) : Object()},
          {"picture",
           {{"rows", picture.rows}, {"columns", picture.columns}, {"counts", picture.counts}}}};
}

Object Json(const Candidate& candidate) {
  if (!candidate.failure.empty())
    return {{"kernel", candidate.kernel}, {"failure", candidate.failure}};
  return {{"kernel", candidate.kernel},
          {"variant", candidate.variant},
          {"seconds", Seconds(candidate.time)},
          {"bytes", candidate.bytes}};
}

Object Json(const PlanInfo& plan, int64_t entries) {
  constexpr std::array kOps = {"none", "transpose", "adjoint"};
  Object candidates = Object::array();
  for (const Candidate& candidate : plan.candidates) candidates.push_back(Json(candidate));
  return {{"op", plan.op ? kOps[static_cast<size_t>(*plan.op)] : kUnknown},
          {"kernel", plan.kernel},
          {"bytes", plan.bytes},
          {"bytes_per_entry",
           entries == 0 ? Object()
                        : Object(static_cast<double>(plan.bytes) / static_cast<double>(entries))},
          {"variant", plan.variant},
          {"min_width", plan.min_width},
          {"max_width", plan.max_width},
          {"deterministic", plan.deterministic},
          {"convolution", plan.convolution},
          {"pending", plan.pending},
          {"timed_width", plan.timed_width},
          {"candidates", std::move(candidates)}};
}

Object Json(const Description& description) {
  Object object = Json(description.name.name, description.version);
  object.update(Json(description.name));
  object["resident_bytes"] = description.resident_bytes;
  object["plans"] = Object::array();
  for (const PlanInfo& plan : description.plans) {
    object["plans"].push_back(Json(plan, description.version.entries));
  }
  if (description.structure)
    object["structure"] = Json(*description.structure, description.version);
  return object;
}

Object Json(const Removed& removed) { return {{"name", removed.name}}; }

Object Json(const CompressedTensor& tensor) {
  const CompressionReport& report = tensor.report;
  return {{"name", tensor.name},
          {"shape", tensor.shape},
          {"dtype", NameOf(tensor.dtype)},
          {"pattern", tensor.pattern ? Object(NameOf(*tensor.pattern)) : Object()},
          {"layout", NameOf(tensor.layout)},
          {"axis", tensor.axis},
          {"entries_before", report.entries_before},
          {"entries_after", report.entries_after},
          {"bytes_before", report.bytes_before},
          {"bytes_after", report.bytes_after},
          {"relative_error", Number(report.relative_error)},
          {"largest_dropped", Number(report.largest_dropped)}};
}

Object Json(const CompressOutcome& outcome) {
  Object compressed = Object::array();
  for (const CompressedTensor& tensor : outcome.compressed) compressed.push_back(Json(tensor));
  Object copied = Object::array();
  for (const auto& [name, shape, dtype, reason] : outcome.copied) {
    copied.push_back({{"name", name}, {"shape", shape}, {"dtype", dtype}, {"reason", reason}});
  }
  return {{"output", outcome.output},
          {"input_bytes", outcome.input_bytes},
          {"output_bytes", outcome.output_bytes},
          {"compressed", std::move(compressed)},
          {"left_alone", std::move(copied)},
          {"unmatched", outcome.unmatched},
          {"labels_left_out", outcome.labels_left_out}};
}

Object Json(const std::string& name, const CallInfo& call) {
  return {{"name", name},
          {"version", call.version},
          {"kernel", call.kernel},
          {"batch_size", call.batch_size},
          {"queue_seconds", Seconds(call.queue_time)},
          {"compute_seconds", Seconds(call.compute_time)}};
}

Object Json(const Dense& result, const std::optional<std::string>& output) {
  return {{"dtype", NameOf(result.dtype())},
          {"shape", result.array().shape},
          {"batch", OrNull(result.batch())},
          output ? Object{"output", *output} : Object{"values", Values(result)}};
}

Object Json(const Multiplied& product) {
  Object object = Json(product.name, product.call);
  object.update(Json(product.y, product.output));
  return object;
}

Object Json(const std::vector<Convergence>& all) {
  Object list = Object::array();
  for (const auto& [stop, iterations, residual] : all) {
    list.push_back(
        {{"stop", NameOf(stop)}, {"iterations", iterations}, {"residual", Number(residual)}});
  }
  return {{"converged", CheckConverged(all, "").ok()}, {"convergence", std::move(list)}};
}

Object Json(const Solved& solved) {
  const auto& [name, call, convergence, x, output] = solved;
  Object object = Json(name, call);
  object.update(Json(convergence));
  const auto* stored = std::get_if<Stored>(&x);
  object.update(stored != nullptr ? Object{{"stored", Json(*stored)}}
                                  : Json(std::get<Dense>(x), output));
  return object;
}

Object Json(const Ranked& ranked) {
  const auto& [name, call, convergence, scores, best, output, labels, set_labels, left_out,
               stored] = ranked;
  Object object = Json(name, call);
  object.update(Json(convergence));
  object.update(stored ? Object{{"stored", Json(*stored)}}
                       : Object{{"dtype", NameOf(scores.dtype)}});
  if (output) object.update({{"output", *output}, {"shape", scores.shape}});
  if (best) object.update({{"ids", Values(best->ids)}, {"scores", Values(best->scores)}});
  if (labels) object["labels"] = Values(*labels, best->ids.shape);
  if (set_labels) object["set_labels"] = Values(*set_labels);
  return object;
}

Object Json(const Searched& searched) {
  const auto& [name, result, output, query_labels, left_out] = searched;
  const Array& hits = result.hits;
  Object object = Json(name, result.info);
  if (query_labels) object["query_labels"] = Values(*query_labels);
  if (output) {
    object.update(Json(Written{*output, Outline::Of(hits), hits.values.size()}));
    return object;
  }
  Object ids = Object::array();
  Object scores = Object::array();
  for (int64_t query = 0; query < result.queries(); ++query) {
    ids.emplace_back(result.ids(query));
    Object& list = scores.emplace_back(Object::array());
    for (const double score : result.scores(query)) list.push_back(Number(score));
  }
  object["dtype"] = NameOf(hits.dtype());
  object["ids"] = std::move(ids);
  object["scores"] = std::move(scores);
  if (result.hit_labels) {
    Object& labels = object["labels"] = Object::array();
    for (int64_t query = 0; query < result.queries(); ++query) {
      labels.push_back(
          Values(*result.hit_labels, hits.offsets.IndexAt(query), hits.offsets.IndexAt(query + 1)));
    }
  }
  return object;
}

Object Json(const Convolved& convolved) {
  const auto& [name, kind, call, shapes, result, output, values] = convolved;
  Object object = Json(name, call);
  object.update({{"kind", NameOf(kind)},
                 {"dtype", NameOf(result.dtype)},
                 {"shape", shapes.OfResult(kind)},
                 {"x_shape", shapes.x},
                 {"filter_shape", shapes.filter},
                 {"y_shape", shapes.y}});
  if (output) object["output"] = *output;
  if (values) object["values"] = Values(values->array().values, shapes.OfResult(kind));
  return object;
}

Object Json(const AccessInfo& access) {
  return {{"principal", NullIfEmpty(access.principal)},
          {"role", NameOrUnknown(access.role)},
          {"prefixes", access.prefixes}};
}

Object Json(const ServerInfo& server) {
  const Object limits = {{"max_message_bytes", server.max_message_bytes},
                         {"max_admitted_bytes", server.max_admitted_bytes},
                         {"max_extent", server.max_extent},
                         {"max_batch", server.max_batch},
                         {"max_items", server.max_items},
                         {"max_calls", server.max_calls},
                         {"max_streams", server.max_streams},
                         {"idle_seconds", Seconds(server.idle_timeout)},
                         {"max_names", server.max_names},
                         {"max_stored_bytes", server.max_stored_bytes},
                         {"cache_bytes", server.cache_bytes},
                         {"resident_bytes", server.resident_bytes},
                         {"workspace_bytes", server.workspace_bytes}};
  return {{"release", server.release},
          {"backend", server.backend},
          {"device", server.device},
          {"limits", limits},
          {"access", Json(server.access)}};
}

Object Json(const Latencies& latencies) {
  return {{"mean", Seconds(latencies.mean())},
          {"p50", Seconds(latencies.Percentile(50))},
          {"p90", Seconds(latencies.Percentile(90))},
          {"p99", Seconds(latencies.Percentile(99))},
          {"max", Seconds(latencies.max())}};
}

Object Json(const LoadReport& report) {
  const auto& [arguments, name, version, loop, service, refusals] = report;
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
          {"seconds", Seconds(loop.elapsed)},
          {"calls", loop.latencies.count()},
          {"wrong_answers", loop.wrong_answers},
          {"failed_calls", loop.failed_calls},
          {"refusals", refusals},
          {"calls_per_second", loop.calls_per_second()},
          {"latency_seconds", Json(loop.latencies)},
          {"mean_queue_seconds", Seconds(service.mean_queue_time())},
          {"mean_compute_seconds", Seconds(service.mean_compute_time())},
          {"mean_batch_size", service.mean_batch_size()},
          {"calls_by_batch_size", calls_by_batch_size},
          {"calls_by_kernel", service.calls_by_kernel()}};
}

Object Json(const HealthReport& report) {
  Object members = Object::array();
  for (const auto& [address, fault] : report.members) {
    members.push_back(
        {{"address", address}, {"serving", fault.empty()}, {"cause", NullIfEmpty(fault)}});
  }
  return {{"serving", report.all_serve()}, {"servers", members}};
}

// Of a command that may be given --store-as.
template <typename Returned>
Object Json(const std::variant<Returned, Stored>& either) {
  const auto* stored = std::get_if<Stored>(&either);
  return stored != nullptr ? Object{{"stored", Json(*stored)}} : Json(std::get<Returned>(either));
}

// A path need not be UTF-8.
std::string Line(const Object& object) {
  return object.dump(-1, ' ', /*ensure_ascii=*/true, Object::error_handler_t::replace) + "\n";
}

}  // namespace

std::string ToJson(const Report& report) {
  return std::visit([](const auto& outcome) { return Line(Json(outcome)); }, report);
}

std::string FailureJson(const absl::Status& failure) {
  return Line({{"error",
                {{"code", absl::StatusCodeToString(failure.code())},
                 {"reason", NullIfEmpty(ReasonOf(failure))},
                 {"message", std::string(failure.message())},
                 {"request_id", NullIfEmpty(RequestIdOf(failure))}}}});
}

}  // namespace sparsewire::cli
