#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kernels/lane.h"

namespace sparsewire {

// The most columns that the jobs of one batch add up to.
inline constexpr int64_t kBatchWidth = 128;

// Jobs with equal keys may share a step, and must be of one class.
struct BatchKey {
  const void* subject = nullptr;  // What they work on. A job that must run alone gives itself.
  int variant = 0;
  std::string detail;          // Whatever else they must agree in.
  const void* kind = nullptr;  // Stands for the class, where several work on one subject.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the 0 inside the default.
  friend auto operator<=>(const BatchKey&, const BatchKey&) = default;
};

// All that the scheduler knows about a job.
struct Ticket {
  BatchKey key;
  int64_t width = 0;  // The columns that it adds to a batch.
  int64_t bytes = 0;  // The workspace that it needs.
  absl::Time deadline = absl::InfiniteFuture();
  // The jobs of its key take one lane between them, and each ends before the next begins.
  bool serial = false;
  std::string principal;  // Whose turns it takes. The server's own work has none.
};

enum class StepOutcome : uint8_t { kDone, kAgain };

// How a job, or its last step, was run.
struct Ride {
  int64_t batch_size = 0;
  absl::Duration queue_time;
  absl::Duration compute_time;
};

class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  virtual Ticket ticket() const = 0;

  // Whether nobody waits for the result any more. It must be quick.
  virtual bool abandoned() const { return false; }

  // Does the work of every job in `batch`, of which this is the first, or a short part of it: then
  // other keys have their turns before the next step. If it succeeds, it leaves the lane idle.
  virtual absl::StatusOr<StepOutcome> Step(Lane& lane, std::span<Job* const> batch) = 0;

  // Called exactly once, with no lock held, whether or not the job ran.
  virtual void Finish(absl::Status status, const Ride& ride) = 0;
};

}  // namespace sparsewire
