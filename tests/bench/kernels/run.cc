#include "tests/bench/kernels/run.h"

#include <tbb/global_control.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/error.h"
#include "core/io/file.h"
#include "core/parallel.h"
#include "kernels/backends.h"
#include "kernels/served_kernels.h"
#include "tests/bench/kernels/chart.h"
#include "tests/bench/kernels/json.h"
#include "tests/bench/kernels/measure.h"
#include "tests/bench/kernels/suite.h"
#include "tests/bench/kernels/text.h"

namespace sparsewire::bench {
namespace {

// x and y of the repeated set reach 8 GB each in f32.
constexpr int64_t kWorkspaceBytes = 48 * kGiB;

// Products with fewer entries last as long as their launches, which a busy host would slow.
constexpr int64_t kEntriesToHideLaunches = 5'000'000;

// For the thread that launches, and the driver's.
constexpr int kSpareCores = 3;

// What a run does unless it is told otherwise.
struct Defaults {
  double scale;
  std::vector<std::string> works;
  Effort effort;
  Effort effort_for_every_kernel;
};

bool IsCpu(const Backend& backend) { return backend.name() == std::string("cpu"); }

Defaults DefaultsOf(const Backend& backend) {
  // A processor is shared with other programs, so its times scatter more.
  if (IsCpu(backend)) return {0.1, {"spmv", "skinny"}, {11, 0.01}, {5, 0.005}};
  return {1,
          {"spmv", "spmv-f64", "transposed", "few-values", "skinny", "wide", "spmv-f16",
           "skinny-f16", "wide-f16"},
          {5, 0.002},
          {3, 0.001}};
}

absl::StatusOr<std::vector<Work>> ChosenWorks(const RunOptions& options, const Defaults& defaults) {
  std::vector<Work> works;
  for (const std::string& name : options.works.empty() ? defaults.works : options.works) {
    ASSIGN_OR_RETURN(works.emplace_back(), WorkNamed(name));
    if (!options.widths.empty()) works.back().widths = options.widths;
  }
  return works;
}

absl::StatusOr<std::vector<Subject>> ChosenSubjects(const RunOptions& options, double scale) {
  RETURN_IF_ERROR(CheckFiles(options.files));
  std::vector<std::string> sets = options.sets;
  if (sets.empty()) sets = {options.files.empty() ? "generated" : "files"};
  std::vector<Subject> subjects;
  for (const std::string& set : sets) {
    const std::vector<Subject> more = set == "generated" ? GeneratedSet(scale)
                                      : set == "files"   ? FileSet(options.files)
                                                         : RepeatedSet(options.files, scale);
    if (more.empty()) return absl::InvalidArgumentError("--set " + set + " needs FILEs");
    subjects.insert(subjects.end(), more.begin(), more.end());
  }
  std::erase_if(subjects, [&](const Subject& each) {
    return !options.filters.empty() && std::ranges::none_of(options.filters, [&](const auto& part) {
      return absl::StrContains(each.name, part);
    });
  });
  if (subjects.empty()) return absl::InvalidArgumentError("--filter matches no matrix");
  return subjects;
}

// Those whose names start with one of `prefixes`, or all that are ours and are meant to be fast.
absl::StatusOr<std::vector<Kernel>> ChosenKernels(const Backend& backend,
                                                  std::span<const std::string> prefixes) {
  std::vector<Kernel> kernels(backend.kernels().begin(), backend.kernels().end());
  const auto starting_with = [](const std::string& prefix) {
    return [prefix](const Kernel& kernel) { return absl::StartsWith(kernel.name, prefix); };
  };
  if (prefixes.empty()) {
    std::erase_if(kernels, starting_with("cusparse"));
    std::erase_if(kernels, starting_with("reference"));
    return kernels;
  }
  std::vector<Kernel> chosen;
  for (const std::string& prefix : prefixes) {
    if (std::ranges::none_of(kernels, starting_with(prefix))) {
      const auto name = [](std::string* text, const Kernel& kernel) { *text += kernel.name; };
      return absl::InvalidArgumentError(absl::StrCat("no kernel starts with ", Quoted(prefix),
                                                     ": there are ",
                                                     absl::StrJoin(kernels, ", ", name)));
    }
    std::ranges::copy_if(kernels, std::back_inserter(chosen), starting_with(prefix));
  }
  return chosen;
}

absl::Status Save(const Results& results, const RunOptions& options) {
  if (!options.json.empty()) RETURN_IF_ERROR(WriteFile(options.json, absl::Cord(ToJson(results))));
  if (!options.chart.empty()) RETURN_IF_ERROR(WriteFile(options.chart, absl::Cord(Chart(results))));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Exercise>> Prepare(const Subject& subject, std::span<const Work> works) {
  return CatchBadAlloc([&]() -> absl::StatusOr<std::vector<Exercise>> {
    ASSIGN_OR_RETURN(const Pattern pattern, subject.make());
    return MakeExercises(pattern, works);
  });
}

// Times the subjects in turn, and returns how many matrices and kernels failed.
absl::StatusOr<int64_t> TimeSubjects(const Rig& rig, std::span<const Subject> subjects,
                                     std::span<const Work> works, const RunOptions& options,
                                     Results& results) {
  const tbb::global_control threads(
      tbb::global_control::max_allowed_parallelism,
      IsCpu(rig.backend) ? ThreadCount() : std::max(1, ThreadCount() - kSpareCores));
  int64_t failures = 0;
  auto next = std::async(std::launch::deferred, Prepare, subjects.front(), works);
  for (const Subject& subject : subjects) {
    const absl::StatusOr<std::vector<Exercise>> exercises = next.get();
    if (&subject != &subjects.back()) {
      const bool host_is_free = !IsCpu(rig.backend) && exercises.ok() &&
                                exercises->front().a.entries() >= kEntriesToHideLaunches;
      next = std::async(host_is_free ? std::launch::async : std::launch::deferred, Prepare,
                        *std::next(&subject), works);
    }
    if (!exercises.ok()) {
      std::cout << "FAILED " << Printable(subject.name) << ": " << exercises.status().message()
                << std::endl;
      ++failures;
      continue;
    }
    for (const Exercise& exercise : *exercises) {
      RETURN_IF_ERROR(Measure(rig, exercise, [&](Measurement each) {
        each.set = subject.set;
        each.matrix = subject.name;
        std::cout << Lines(each, results.every_kernel) << std::flush;
        failures += each.failures();
        results.measurements.push_back(std::move(each));
      }));
    }
    RETURN_IF_ERROR(Save(results, options));
  }
  return failures;
}

}  // namespace

absl::Status TimeKernels(const RunOptions& options) {
  ASSIGN_OR_RETURN(const OpenedBackend opened,
                   OpenBackend(options.backend, {.workspace_bytes = kWorkspaceBytes}));
  Backend& backend = *opened.backend;
  const Defaults defaults = DefaultsOf(backend);
  const double scale = options.scale.value_or(defaults.scale);
  ASSIGN_OR_RETURN(const std::vector<Work> works, ChosenWorks(options, defaults));
  ASSIGN_OR_RETURN(const std::vector<Subject> subjects, ChosenSubjects(options, scale));
  ASSIGN_OR_RETURN(const std::unique_ptr<Lane> lane, backend.NewLane());

  Results results = {.device = backend.device(),
                     .every_kernel = options.every_kernel || !options.kernels.empty()};
  const std::vector<Kernel> served = ServedKernels(backend);
  Rig rig = {.backend = backend, .lane = *lane, .effort = defaults.effort, .entrants = served};
  for (const Library& library : LinkedLibraries()) {
    if (library.backend != backend.name()) continue;
    absl::StrAppend(&results.against, results.against.empty() ? "" : " and ", library.name);
    std::ranges::copy(library.baselines, std::back_inserter(rig.baselines));
  }
  if (results.every_kernel) {
    ASSIGN_OR_RETURN(rig.kernels, ChosenKernels(backend, options.kernels));
    rig.effort = defaults.effort_for_every_kernel;
  }
  RETURN_IF_ERROR(Save(results, options));  // A bad path is found before the work is done.
  const int64_t copied = std::min<int64_t>(512 * kMiB, std::llround(5e9 * scale));
  ASSIGN_OR_RETURN(rig.bandwidth, MeasureBandwidth(*lane, copied));
  std::cout << Heading(results, rig.bandwidth) << std::flush;

  const absl::StatusOr<int64_t> failures = TimeSubjects(rig, subjects, works, options, results);
  std::cout << '\n' << SummaryLines(results) << std::flush;
  if (!failures.ok() || *failures == 0) return failures.status();
  return absl::DataLossError(absl::StrCat(*failures, " failed: see the lines marked FAILED"));
}

}  // namespace sparsewire::bench
