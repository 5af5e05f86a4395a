#include "tests/bench/kernels/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/io/file.h"

namespace sparsewire::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, kernel, variant, seconds, planning_seconds, plan_bytes,
                                   failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, set, matrix, work, width, entries, operand_bytes,
                                   bandwidth, ours, baselines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Results, device, against, every_kernel, measurements)

std::string ToJson(const Results& results) {
  nlohmann::json json = results;
  for (size_t i = 0; i < results.measurements.size(); ++i) {
    const Measurement& m = results.measurements[i];
    nlohmann::json& each = json["measurements"][i];
    if (m.speedup()) each["speedup"] = *m.speedup();
    if (const Timing* ours = Fastest(m.ours)) {
      each["bytes_per_entry"] = m.BytesPerEntry(*ours);
      each["bandwidth_share"] = m.BandwidthShare(*ours);
    }
  }
  for (const Summary& summary : Summarize(results.measurements)) {
    json["summary"].push_back({{"set", summary.set},
                               {"work", summary.work},
                               {"geometric_mean", summary.geometric_mean()},
                               {"worst", *summary.worst().speedup()},
                               {"worst_matrix", summary.worst().matrix}});
  }
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

absl::StatusOr<Results> ReadResults(const std::string& path) {
  ASSIGN_OR_RETURN(const Buffer bytes, ReadFile(path));
  const std::span<const char> text = bytes.As<const char>();
  const auto refuse = [&](absl::string_view why) {
    return Error(reason::kInvalidFile, Quoted(path), " is not what kernels --json writes: ", why);
  };
  Results results;
  try {
    nlohmann::json::parse(text.begin(), text.end()).get_to(results);
  } catch (const nlohmann::json::exception& error) {
    return refuse(Quoted(error.what()));
  }
  for (const Measurement& each : results.measurements) {
    const double speedup = each.speedup().value_or(1);
    if (!std::isnormal(speedup) || speedup < 0) return refuse("a time is not above 0");
  }
  return results;
}

}  // namespace sparsewire::bench
