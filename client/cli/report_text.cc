#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/compression_text.h"
#include "client/cli/labels_text.h"
#include "client/cli/plans_text.h"
#include "client/cli/ranking_text.h"
#include "client/cli/report.h"
#include "client/cli/structure_text.h"
#include "client/cli/typography.h"
#include "client/cpp/iterations.h"
#include "core/name.h"

namespace sparsewire::cli {
namespace {

constexpr absl::string_view kIndent = "  ";
constexpr int64_t kPreviewRows = 10;
constexpr int64_t kPreviewColumns = 6;
constexpr int64_t kLongestBar = 30;

std::string Short(const std::string& version) { return version.substr(0, kShortVersionDigits); }

std::string PinText(const std::string& name, const std::string& version) {
  return Reference{name, Short(version)}.ToString();
}

// "1,000 x 1,200", "3 of 1,000 x 1,200", or for a vector, "1,000".
std::string ExtentsText(const std::vector<int64_t>& shape, std::optional<int64_t> batch) {
  const auto count = [](std::string* out, int64_t n) { *out += CountText(n); };
  return absl::StrCat(batch ? CountText(*batch) + " of " : "", absl::StrJoin(shape, " x ", count));
}

// `array` is an Outline or a VersionInfo.
std::string Summary(const auto& array, int64_t entries) {
  const bool vector = array.shape.size() == 1;
  return absl::StrCat(ExtentsText(array.shape, array.batch), " ", NameOrUnknown<DType>(array.dtype),
                      ", ",
                      array.format != Format::kDense ? Counted(entries, "entry", "entries")
                      : vector                       ? "a vector"
                                                     : "dense");
}

std::string Summary(const VersionInfo& version) {
  const std::string labels = LabelKindsText(version);
  const bool grouped = version.format && IsGrouped(*version.format);
  return absl::StrCat(Summary(version, version.entries),
                      grouped ? absl::StrCat(", ", NameOf(*version.format)) : "",
                      labels.empty() ? "" : "; labels: " + labels);
}

// A table of versions has a first column of its own choosing, and then always the same.
std::string VersionsText(const std::string& first, Table rows, absl::string_view indent = "") {
  const bool labelled = std::ranges::any_of(rows, [](auto& row) { return !row.back().empty(); });
  rows.insert(rows.begin(), {first, "VERSION", "SHAPE", "DTYPE", "ENTRIES", "SIZE", "CREATED",
                             labelled ? "LABELS" : ""});
  return TableText(rows, "llrlrrll", indent);
}

std::vector<std::string> VersionRow(const std::string& first, const VersionInfo& version) {
  return {first,
          Short(version.version),
          ExtentsText(version.shape, version.batch),
          NameOrUnknown(version.dtype),
          CountText(version.entries),
          BytesText(version.stored_bytes),
          absl::FormatTime("%Y-%m-%d %H:%M:%S", version.create_time, absl::LocalTimeZone()),
          LabelKindsText(version)};
}

std::string ExtentsText(const std::array<int64_t, 4>& extents) {
  return ExtentsText({extents.begin(), extents.end()}, std::nullopt);
}

std::string FilterText(const std::array<int64_t, 4>& extents) {
  const auto [k, r, s, c] = extents;
  return absl::StrCat(Counted(k, "filter", "filters"), " of ", r, " x ", s, " taps on ",
                      Counted(c, "channel", "channels"));
}

// What conv2d cannot learn from the version.
std::string AxesText(const Stored& stored) {
  if (!stored.filter_shape) return "";
  const std::string filter = FilterText(*stored.filter_shape);
  if (stored.images_shape) {
    return absl::StrCat("It came from ", filter, ". As images, it needs --x-shape ",
                        absl::StrJoin(*stored.images_shape, ","), "\n");
  }
  const auto [k, r, s, c] = *stored.filter_shape;
  const bool is_inferred = r == s && r % 2 == 1;
  return absl::StrCat("It is ", filter,
                      is_inferred ? "" : absl::StrCat("; conv2d needs --filter-size ", r, ",", s),
                      "\n");
}

std::string Text(const Stored& stored) {
  const std::string pin = PinText(stored.name.name, stored.version.version);
  const bool current = stored.name.current == stored.version.version;
  return absl::StrCat(current ? "Stored " : "Staged ", pin, ": ", Summary(stored.version), "\n",
                      AxesText(stored), NodesWithoutEdgesText(stored.nodes_without_edges),
                      current ? "" : "To serve it: sparsewire promote " + pin + "\n");
}

std::string Summary(const Written& file) {
  const Format format = file.outline.format;
  return absl::StrCat(Quoted(file.output), ": ", Summary(file.outline, file.entries),
                      format == Format::kDense ? "" : absl::StrCat(", ", NameOf(format)));
}

std::string Text(const Written& file) {
  return absl::StrCat("Wrote ", Summary(file), "\n", LabelFateText(file.labels, "add --save-"));
}

std::string Text(const Saved& saved) {
  return absl::StrCat("Wrote ", PinText(saved.name, saved.version), " to ", Summary(saved.file),
                      "\n", LabelFateText(saved.file.labels, "add --"));
}

std::string Text(const CompressOutcome& outcome) { return CompressionText(outcome); }

std::string Text(const Drawn& drawn) {
  return absl::StrCat("Drew ", PinText(drawn.name, drawn.version.version), " to ",
                      Quoted(drawn.output), ": ", drawn.width, " x ", drawn.height, " pixels\n");
}

std::string Text(const Listing& names) {
  if (names.empty()) return "No matrices.\n";
  Table table;
  for (const NameInfo& name : names) {
    const auto current = std::ranges::find(name.versions, name.current, &VersionInfo::version);
    if (current != name.versions.end()) {
      table.push_back(VersionRow(name.name, *current));
    } else if (!name.versions.empty()) {
      table.push_back(VersionRow(name.name + " (staged)", name.versions.back()));
    }
  }
  return VersionsText("NAME", std::move(table));
}

std::string Text(const Description& description) {
  const auto& [name, version, resident_bytes, plans, structure] = description;
  Table facts = {{"shape", ExtentsText(version.shape, version.batch)},
                 {"dtype", NameOrUnknown(version.dtype)}};
  if (!LabelKindsText(version).empty()) facts.push_back({"labels", LabelKindsText(version)});
  std::ranges::move(EntryFacts(version, structure), std::back_inserter(facts));
  facts.push_back({"stored", absl::StrCat(BytesText(version.stored_bytes), ", ",
                                          NameOrUnknown(version.format))});
  facts.push_back({"resident", resident_bytes == 0 ? "no" : BytesText(resident_bytes)});
  facts.push_back({"generation", absl::StrCat(name.generation)});
  Table versions;
  for (const VersionInfo& kept : name.versions) {
    versions.push_back(VersionRow(kept.version == name.current ? "current" : "", kept));
  }
  return absl::StrCat(name.name, "@", version.version, "\n", TableText(facts, "ll", kIndent), "\n",
                      structure ? PictureText(version, structure->picture, kIndent) + "\n" : "",
                      plans.empty() ? "" : PlansText(plans, version.entries, kIndent) + "\n",
                      VersionsText("", std::move(versions), kIndent));
}

std::string Text(const NameInfo& promoted) {
  return absl::StrCat("Promoted ", PinText(promoted.name, promoted.current), ": generation ",
                      promoted.generation, "\n");
}

std::string Text(const Removed& removed) {
  return absl::StrCat("Removed ", removed.name, " with all its versions\n");
}

std::string ValueText(View view, int64_t row, int64_t column) {
  const auto value = VisitDType(
      view.dtype, [&]<typename T>(T) { return Cast<Complex<double>>(view.At<T>(row, column)); });
  if (IsInteger(view.dtype)) return absl::StrFormat("%.0f", value.real);
  if (IsComplex(view.dtype)) return absl::StrFormat("%.7g%+.7gi", value.real, value.imag);
  return absl::StrFormat("%.7g", value.real);
}

// The top left corner of the result, or of the first item of a batch.
std::string Preview(const Dense& result) {
  if (result.size() == 0) return "";
  const View y = result.view();
  const int64_t columns = std::min(y.columns(), kPreviewColumns / (IsComplex(y.dtype) ? 2 : 1));
  Table table(std::min(y.rows(), kPreviewRows));
  for (int64_t row = 0; row < std::ssize(table); ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      table[row].push_back(ValueText(y, row, column));
    }
    if (y.columns() > columns) table[row].emplace_back("...");
  }
  if (y.rows() > kPreviewRows) table.push_back({"..."});
  const bool whole =
      y.rows() <= kPreviewRows && y.columns() == columns && result.array().items() == 1;
  return absl::StrCat(result.batch() ? "Item 0:\n" : "",
                      TableText(table, std::string(columns + 1, 'r'), kIndent),
                      whole ? "" : "To save all of it, add -o FILE\n");
}

// A call that has nothing to compute runs no kernel.
std::string ServiceText(const std::string& name, const CallInfo& call) {
  const std::string how =
      absl::StrCat(" by ", OneLine(call.kernel), " in a batch of ", call.batch_size);
  return absl::StrCat("Served from ", PinText(name, call.version), call.kernel.empty() ? "" : how,
                      ": queued ", DurationText(call.queue_time), ", computed in ",
                      DurationText(call.compute_time), "\n");
}

std::string ResultText(const char* name, const Dense& result,
                       const std::optional<std::string>& output) {
  const std::string what =
      absl::StrCat(name, " (", Summary(Outline::Of(result.array()), result.size()), ")");
  return output ? absl::StrCat("Wrote ", what, " to ", Quoted(*output), "\n")
                : absl::StrCat(what, "\n", Preview(result));
}

std::string Text(const Multiplied& product) {
  const auto& [name, call, y, output] = product;
  return ResultText("y", y, output) + ServiceText(name, call);
}

std::string Text(const Convolved& convolved) {
  const auto& [name, kind, call, shapes, result, output, values] = convolved;
  const std::string what =
      absl::StrCat(ResultNameOf(kind), " (", ExtentsText(shapes.OfResult(kind)), " ",
                   NameOf(result.dtype), ") for ", FilterText(shapes.filter));
  const char* row = kind == ConvKind::kWgrad ? "filter" : "pixel";
  return absl::StrCat(
      output ? absl::StrCat("Wrote ", what, " to ", Quoted(*output), "\n")
             : absl::StrCat(what, ", with a row for each ", row, "\n", Preview(values->Stacked())),
      ServiceText(name, call));
}

std::string ConvergenceText(const std::vector<Convergence>& all, absl::string_view each) {
  if (all.empty()) return "";
  if (const absl::Status failure = CheckConverged(all, each); !failure.ok()) {
    return absl::StrCat("Accepted, though ", failure.message(), "\n");
  }
  const int64_t most = std::ranges::max(all, {}, &Convergence::iterations).iterations;
  const std::string iterations = Counted(most, "iteration", "iterations");
  const double residual = std::ranges::max(all, {}, &Convergence::residual).residual;
  if (all.size() == 1) {
    return absl::StrFormat("Converged after %s, with a residual of %.3g\n", iterations, residual);
  }
  return absl::StrFormat("All %s converged after at most %s, with residuals of at most %.3g\n",
                         CountText(std::ssize(all)), iterations, residual);
}

std::string Text(const Solved& solved) {
  const auto& [name, call, convergence, x, output] = solved;
  const auto* stored = std::get_if<Stored>(&x);
  return absl::StrCat(
      stored != nullptr ? Text(*stored) : ResultText("x", std::get<Dense>(x), output),
      ConvergenceText(convergence, kRightHandSide), ServiceText(name, call));
}

std::string WroteText(const char* what, const std::string& summary, const std::string& output,
                      bool labels_left_out) {
  return absl::StrCat(
      "Wrote the ", what, " (", summary, ") to ", Quoted(output), "\n",
      labels_left_out ? "It has positions in place of labels; a .csv file has labels\n" : "");
}

std::string Text(const Ranked& ranked) {
  return absl::StrCat(
      ranked.stored ? Text(*ranked.stored) : BestNodesText(ranked),
      ranked.output ? WroteText("scores", Summary(ranked.scores, ranked.scores.size()),
                                *ranked.output, ranked.labels_left_out)
                    : "",
      ConvergenceText(ranked.convergence, kSetOfSeeds), ServiceText(ranked.name, ranked.call));
}

std::string Text(const Searched& searched) {
  const auto& [name, result, output, query_labels, labels_left_out] = searched;
  const std::string summary = Summary(Outline::Of(result.hits), result.hits.values.size());
  return absl::StrCat(
      output ? WroteText("hits", summary, *output, labels_left_out) : HitsText(searched),
      ServiceText(name, result.info));
}

std::string Text(const ServerInfo& server) {
  const AccessInfo& access = server.access;
  const auto starred = [](std::string* out, const std::string& prefix) { *out += prefix + "*"; };
  return TableText(
      {{"release", server.release},
       {"back end", server.backend},
       {"device", server.device},
       {"principal", access.principal.empty() ? "(not authenticated)" : access.principal},
       {"role", NameOrUnknown(access.role)},
       {"names", absl::StrJoin(access.prefixes, " ", starred)},
       {"largest batch", CountText(server.max_batch)},
       {"most items", CountText(server.max_items)},
       {"largest extent", CountText(server.max_extent)},
       {"largest message", BytesText(server.max_message_bytes)},
       {"admitted at once", BytesText(server.max_admitted_bytes)},
       {"calls at once", CountText(server.max_calls)},
       {"calls a connection", CountText(server.max_streams)},
       {"idle timeout", DurationText(server.idle_timeout)},
       {"most names", CountText(server.max_names)},
       {"largest store",
        server.max_stored_bytes == 0 ? "the disk" : BytesText(server.max_stored_bytes)},
       {"cache memory", BytesText(server.cache_bytes)},
       {"resident memory", BytesText(server.resident_bytes)},
       {"workspace", BytesText(server.workspace_bytes)}},
      "ll");
}

std::string ShareOfCalls(int64_t calls, const ServiceTally& service) {
  return absl::StrFormat("%.1f%%",
                         100 * static_cast<double>(calls) / static_cast<double>(service.calls()));
}

// The share of calls that rode in batches of 1, 2, 3-4, 5-8 and so on.
std::string BatchHistogram(const ServiceTally& service) {
  std::map<uint64_t, int64_t> calls_by_bound;
  for (const auto& [size, calls] : service.calls_by_batch_size()) {
    calls_by_bound[std::bit_ceil(static_cast<uint64_t>(size))] += calls;
  }
  Table table = {{"batch size", "calls"}};
  for (const auto& [bound, calls] : calls_by_bound) {
    table.push_back({bound <= 2 ? absl::StrCat(bound) : absl::StrCat(bound / 2 + 1, "-", bound),
                     ShareOfCalls(calls, service),
                     std::string(DivideUp(calls * kLongestBar, service.calls()), '#')});
  }
  return TableText(table, "rrl", kIndent);
}

std::string Text(const LoadReport& report) {
  const auto& [arguments, name, version, loop, service, refusals] = report;
  const std::string title =
      absl::StrCat(PinText(name, version.version), ": ", Summary(version), "\n",
                   Counted(arguments.concurrency, "caller", "callers"), " on ",
                   Counted(arguments.connections, "connection", "connections"), " for ",
                   DurationText(loop.elapsed), ", width ", arguments.width,
                   arguments.transpose ? ", transposed" : "", "\n\n");
  Table facts = {{"calls", absl::StrCat(CountText(loop.latencies.count()), " right, ",
                                        CountText(loop.wrong_answers), " wrong, ",
                                        CountText(loop.failed_calls), " failed")}};
  if (refusals > 0) {
    facts.push_back({"overload", Counted(refusals, "refusal", "refusals") +
                                     "; the pauses before retries count as latency"});
  }
  if (loop.latencies.count() == 0) return title + TableText(facts, "ll", kIndent);

  std::vector<std::string> kernels;
  for (const auto& [kernel, calls] : service.calls_by_kernel()) {
    kernels.push_back(absl::StrCat(kernel, " (", ShareOfCalls(calls, service), ")"));
  }
  const auto percentile = [&](double percent) {
    return absl::StrCat("p", percent, " ", DurationText(report.loop.latencies.Percentile(percent)),
                        ", ");
  };
  facts.push_back({"throughput", CountText(std::llround(loop.calls_per_second())) + " calls/s"});
  facts.push_back({"latency", absl::StrCat(percentile(50), percentile(90), percentile(99), "max ",
                                           DurationText(loop.latencies.max()))});
  facts.push_back({"mean queue time", DurationText(service.mean_queue_time())});
  facts.push_back({"mean compute time", DurationText(service.mean_compute_time())});
  facts.push_back({"mean batch size", absl::StrFormat("%.1f", service.mean_batch_size())});
  facts.push_back({"kernels", absl::StrJoin(kernels, ", ")});
  return absl::StrCat(title, TableText(facts, "ll", kIndent), "\n", BatchHistogram(service));
}

std::string Text(const HealthReport& report) {
  std::string text;
  for (const auto& [address, fault] : report.members) {
    const std::string state = fault.empty() ? "serving" : absl::StrCat("not serving: ", fault);
    absl::StrAppend(&text, OneLine(absl::StrCat(address, " is ", state)), "\n");
  }
  return text;
}

template <typename... Outcomes>
std::string Text(const std::variant<Outcomes...>& either) {
  return std::visit([](const auto& outcome) { return Text(outcome); }, either);
}

}  // namespace

std::string ToText(const Report& report) { return Text(report); }

}  // namespace sparsewire::cli
