#include "server/ops/convert/scheduled_recoder.h"

#include <future>
#include <memory>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

// Runs a function on a lane by itself, for a thread that waits.
class AwaitedJob : public Job {
 public:
  using Outcome = std::pair<absl::Status, Ride>;

  AwaitedJob(const Caller& caller, std::function<absl::Status(Lane&)> work)
      : caller_(caller), work_(std::move(work)) {}

  std::future<Outcome> outcome() { return outcome_.get_future(); }

  Ticket ticket() const override {
    return {.key = {this}, .deadline = caller_.deadline(), .principal = caller_.principal()};
  }
  bool abandoned() const override { return caller_.has_left(); }
  absl::StatusOr<StepOutcome> Step(Lane& lane, std::span<Job* const> /*batch*/) override {
    RETURN_IF_ERROR(work_(lane));
    return StepOutcome::kDone;
  }
  void Finish(absl::Status status, const Ride& ride) override {
    outcome_.set_value({std::move(status), ride});
  }

 private:
  const Caller& caller_;
  const std::function<absl::Status(Lane&)> work_;
  std::promise<Outcome> outcome_;
};

}  // namespace

template <typename Output, typename... Inputs>
absl::StatusOr<Output> ScheduledRecoder::Run(const char* name,
                                             absl::StatusOr<Output> (Recoder::*step)(Inputs...)
                                                 const,
                                             std::type_identity_t<Inputs>... inputs) const {
  absl::StatusOr<Output> output;
  auto job = std::make_unique<AwaitedJob>(caller_, [&](Lane& lane) {
    return context_.planning.residency->Run(lane, [&] {
      output = (lane.recoder().*step)(inputs...);
      return output.status();
    });
  });
  std::future<AwaitedJob::Outcome> outcome = job->outcome();
  context_.scheduler.Submit(std::move(job));
  const auto [status, ride] = outcome.get();
  RETURN_IF_ERROR(status);
  absl::StrAppend(&steps_, steps_.empty() ? "" : ",", name);
  ride_.queue_time += ride.queue_time;
  ride_.compute_time += ride.compute_time;
  return output;
}

absl::StatusOr<Array> ScheduledRecoder::FromDense(View dense) const {
  return Run("fromdense", &Recoder::FromDense, dense);
}

absl::StatusOr<Elements> ScheduledRecoder::ToDense(const Array& csr) const {
  return Run("todense", &Recoder::ToDense, csr);
}

absl::StatusOr<Array> ScheduledRecoder::Transpose(const Array& csr) const {
  return Run("transpose", &Recoder::Transpose, csr);
}

absl::StatusOr<PackedParts> ScheduledRecoder::Pack(View dense, const Grouping& grouping,
                                                   Pruning pruning) const {
  return Run("pack", &Recoder::Pack, dense, grouping, pruning);
}

absl::StatusOr<Elements> ScheduledRecoder::Unpack(const Array& packed) const {
  return Run("unpack", &Recoder::Unpack, packed);
}

}  // namespace sparsewire
