#include "tests/bench/kernels/json.h"

#include <nlohmann/json.hpp>

namespace sparsewire::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, kernel, variant, seconds, planning_seconds, plan_bytes,
                                   failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, set, matrix, work, width, entries, operand_bytes,
                                   bandwidth, ours, baselines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Results, device, every_kernel, measurements)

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

}  // namespace sparsewire::bench
