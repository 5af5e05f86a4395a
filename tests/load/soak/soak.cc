// Many mixed calls from a few threads, while the matrices change under them.
#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "client/cli/closed_loop.h"
#include "core/sizes.h"
#include "tests/load/scenarios.h"
#include "tests/load/soak/scene.h"
#include "tests/load/target.h"

namespace sparsewire::load {
namespace {

constexpr size_t kSubjects = 4 * kSoakDTypes.size();

constexpr const char* kPlans = R"(sparsewire_memory_bytes{use="resident"})";
constexpr const char* kCache = R"(sparsewire_memory_bytes{use="cache"})";
constexpr const char* kStaging = R"(sparsewire_memory_bytes{use="staging"})";

class Run {
 public:
  Run(const Setting& setting, Scene& scene, const std::string& address)
      : setting_(setting), scene_(scene) {
    for (const auto& some :
         {ProductKinds(), AnswerKinds(), CatalogKinds(), BadKinds(), BrokenOffKinds(address)}) {
      kinds_.insert(kinds_.end(), some.begin(), some.end());
    }
    for (const Kind& kind : kinds_) deck_.insert(deck_.end(), kind.weight, &kind);
    std::ranges::shuffle(deck_, Random(setting.seed));
  }

  // Makes calls until they or the time are spent, or one fails.
  void Work() {
    while (progress() < 1) {
      const int64_t number = begun_++;
      if (number >= setting_.calls) return;
      const Kind& kind = *deck_[number % deck_.size()];
      Dice dice(setting_.seed, number);
      const Verdict verdict = kind.call(scene_, dice);
      const std::lock_guard lock(mutex_);
      ++counts_[{kind.name, verdict.ok() ? *verdict : "FAULT"}];
      fault_.Update(
          Prefixed(absl::StrCat("call ", number, ", ", kind.name, ": "), verdict.status()));
      if (!verdict.ok()) failed_ = true;
    }
  }

  int64_t calls() const { return std::min(begun_.load(), setting_.calls); }
  double seconds() const { return absl::ToDoubleSeconds(SteadyTime() - start_); }
  bool failed() const { return failed_; }

  double progress() const {
    if (failed_) return 1;
    return std::max(static_cast<double>(calls()) / static_cast<double>(setting_.calls),
                    seconds() / absl::ToDoubleSeconds(setting_.duration));
  }

  // Once every thread has ended.
  absl::Status Finish(Report& report) const {
    for (const auto& [key, count] : counts_) {
      report.AddRow("outcomes", {{"kind", key.first}, {"outcome", key.second}, {"calls", count}});
    }
    report.Note({{"calls", calls()}, {"seconds", seconds()}});
    return fault_;
  }

 private:
  const Setting& setting_;
  Scene& scene_;
  std::vector<Kind> kinds_;
  std::vector<const Kind*> deck_;  // It is dealt over and over, so even a short run has every kind.
  const absl::Duration start_ = SteadyTime();
  std::atomic<int64_t> begun_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;  // Guards what follows.
  std::map<std::pair<std::string, std::string>, int64_t> counts_;
  absl::Status fault_;
};

void WatchEachTenth(const Run& run, const Target& target, Report& report) {
  for (int64_t tenth = 1; tenth <= 10; ++tenth) {
    while (run.progress() < static_cast<double>(tenth) / 10) absl::SleepFor(absl::Milliseconds(20));
    if (run.failed()) return;
    report.AddRow("tenths", {{"tenth", tenth},
                             {"calls", run.calls()},
                             {"seconds", run.seconds()},
                             {"resident_set_bytes", target.Metric(kResidentSet)},
                             {"plans_bytes", target.Metric(kPlans)},
                             {"cache_bytes", target.Metric(kCache)},
                             {"staging_bytes", target.Metric(kStaging)}});
  }
}

std::deque<Subject> SubjectsOf(const Setting& setting) {
  std::deque<Subject> subjects;
  Random seeds(setting.seed);
  for (size_t i = 0; i < kSubjects; ++i) {
    const DType dtype = kSoakDTypes[i % kSoakDTypes.size()];
    subjects.emplace_back(absl::StrCat("subject-", i, "-", NameOf(dtype)),
                          Rotation{dtype, setting.rows, setting.row_entries, seeds()});
  }
  return subjects;
}

std::map<std::string, std::string> FlagsFor(const Setting& setting,
                                            const std::deque<Subject>& subjects, Report& report) {
  int64_t bytes = 0;
  for (const Subject& subject : subjects) {
    bytes += subject.first.entries() * (SizeOf(subject.first.dtype) + SizeOf(DType::kI32));
  }
  report.Note({{"matrices_bytes", bytes}});
  // Old versions are pruned during the run.
  std::map<std::string, std::string> flags = {{"--keep-versions", "3"}, {"--grace", "2s"}};
  if (!setting.tight) return flags;
  for (const char* budget : {"--resident-bytes", "--cache-bytes"}) {
    flags[budget] = absl::StrCat(bytes / 2);
  }
  report.Note({{"tight_budget_bytes", bytes / 2}});
  return flags;
}

// A version or a plan that some call never let go of would outlast its name.
absl::Status Empty(const Client& client, const Target& target) {
  ASSIGN_OR_RETURN(const std::vector<NameInfo> names, client.List());
  for (const NameInfo& name : names) RETURN_IF_ERROR(client.Delete(name.name));
  RETURN_IF_ERROR(target.AwaitZero(kPlans));
  return target.AwaitZero(kCache);
}

}  // namespace

absl::Status Soak(const Setting& setting, Report& report) {
  std::deque<Subject> subjects = SubjectsOf(setting);
  Target target(setting, FlagsFor(setting, subjects, report));
  ASSIGN_OR_RETURN(const Client client,
                   target.Connect(report, {.connections = 2, .failover = false}));
  Transport transport(target.endpoint(), {.failover = false});
  Scene scene = {client, transport, std::move(subjects)};
  RETURN_IF_ERROR(client.Put(kSteadyName, kSteady.ToArray()).status());
  for (Subject& subject : scene.subjects) {
    RETURN_IF_ERROR(subject.history.Put(client, subject.first));
  }

  Run run(setting, scene, target.endpoint().members.front());
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < setting.callers; ++i) callers.emplace_back(&Run::Work, &run);
    WatchEachTenth(run, target, report);
  }
  RETURN_IF_ERROR(run.Finish(report));
  report.Note({{"evictions", target.Metric("sparsewire_evictions_total")},
               {"unloads", target.Metric("sparsewire_unloads_total")}});
  RETURN_IF_ERROR(Empty(client, target));
  return target.Finish(report);
}

}  // namespace sparsewire::load
