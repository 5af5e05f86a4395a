#include "server/catalog/ranking_cache.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "absl/strings/str_cat.h"
#include "server/store/notes.h"

namespace sparsewire {
namespace {

using Json = nlohmann::ordered_json;

// More than any plan takes, yet safe to add up.
constexpr int64_t kMostBytes = kSaturated / 64;

Json Encode(const Ranking& ranking) {
  Json timings = Json::array();
  for (const Timing& timing : ranking.timings) {
    timings.push_back({{"kernel", timing.kernel->name},
                       {"variant", timing.variant},
                       {"seconds", timing.seconds},
                       {"bytes", timing.bytes}});
  }
  Json failures = Json::array();
  for (const Failure& failure : ranking.failures) {
    failures.push_back({{"kernel", failure.kernel->name}, {"message", failure.message}});
  }
  return {
      {"width", ranking.width}, {"timings", std::move(timings)}, {"failures", std::move(failures)}};
}

// Throws if a field is missing or of another type.
std::optional<Ranking> Decode(const Json& json, std::span<const Kernel> kernels) {
  Ranking ranking = {.width = json.at("width")};
  const auto kernel_of = [&](const Json& entry) -> const Kernel* {
    const auto kernel =
        std::ranges::find(kernels, entry.at("kernel").get<std::string>(), &Kernel::name);
    return kernel != kernels.end() && kernel->Fits(ranking.width) ? &*kernel : nullptr;
  };
  for (const Json& each : json.at("failures")) {
    if (kernel_of(each) == nullptr) return std::nullopt;
    ranking.failures.push_back({kernel_of(each), each.at("message")});
  }
  for (const Json& each : json.at("timings")) {
    const Timing timing = {kernel_of(each), each.at("variant"), each.at("seconds"),
                           each.at("bytes")};
    if (timing.kernel == nullptr || timing.variant < 0 || timing.seconds < 0 || timing.bytes < 0 ||
        timing.bytes > kMostBytes) {
      return std::nullopt;
    }
    ranking.timings.push_back(timing);
  }
  const bool sound = ranking.width > 0 && !ranking.timings.empty() &&
                     std::ranges::is_sorted(ranking.timings, {}, &Timing::seconds);
  return sound ? std::optional(ranking) : std::nullopt;
}

}  // namespace

std::vector<Ranking> RankingCache::Read(const OperatorId& a) const {
  const absl::StatusOr<Buffer> note = store_.ReadData(NoteKey(a.version, Topic(a)));
  if (!note.ok()) return {};
  std::vector<Ranking> rankings;
  try {
    const Json json = Json::parse(note->As<char>().begin(), note->As<char>().end());
    for (const Json& each : json.at("rankings")) {
      if (auto ranking = Decode(each, kernels_)) rankings.push_back(*std::move(ranking));
    }
  } catch (const Json::exception&) {
    return {};
  }
  return rankings;
}

absl::Status RankingCache::Write(const OperatorId& a, std::span<const Ranking> rankings) const {
  const std::string topic = Topic(a);
  Json json = {{"topic", topic}, {"rankings", Json::array()}};
  for (const Ranking& ranking : rankings) json["rankings"].push_back(Encode(ranking));
  return store_.WriteData(NoteKey(a.version, topic),
                          absl::Cord(json.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

std::string RankingCache::Topic(const OperatorId& a) const {
  std::string topic =
      absl::StrCat("rankings of arrangement ", static_cast<int>(a.arrangement), " and op ",
                   static_cast<int>(a.op), " by " SPARSEWIRE_RELEASE " on ", device_, " among");
  for (const Kernel& kernel : kernels_) absl::StrAppend(&topic, " ", kernel.name);
  return topic;
}

}  // namespace sparsewire
