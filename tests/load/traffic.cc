#include "tests/load/traffic.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "client/cli/closed_loop.h"
#include "client/cpp/requests.h"
#include "client/cpp/session.h"

namespace sparsewire::load {
namespace {

// Batch-mates mostly differ, so one that got another's answer would be noticed.
constexpr int kProbesPerWidth = 16;

}  // namespace

absl::StatusOr<History*> Traffic::Add(const Client& client, const Rotation& matrix,
                                      std::span<const int64_t> widths) {
  History& history = histories_.emplace_back(absl::StrCat("matrix-", histories_.size()));
  RETURN_IF_ERROR(history.Put(client, matrix));
  ASSIGN_OR_RETURN(const Matrix a, client.Open(history.name()));
  for (int64_t width = 1; width <= 128; width *= 2) {
    const Probe x = {matrix.dtype, matrix.rows, width, matrix.seed};
    ASSIGN_OR_RETURN(const Result y, client.Multiply({a, x.ToArray()}));
    RETURN_IF_ERROR(CheckProduct(y.array, x, matrix.TurnOf(Op::kNone)));
  }
  Random random(matrix.seed);
  for (const int64_t width : widths) {
    for (int i = 0; i < kProbesPerWidth; ++i) {
      const Probe x = {matrix.dtype, matrix.rows, width, random()};
      ASSIGN_OR_RETURN(absl::Cord request, Encode(history.name(), x));
      calls_.push_back({&history, x, std::move(request)});
    }
  }
  return &history;
}

absl::StatusOr<absl::Cord> Traffic::Encode(const std::string& name, const Probe& x) const {
  if (steps_ == 1) return Terms{Reference{name}, x.ToArray()}.Request(kSaturated);
  const std::vector<ChainTerms::Step> steps(steps_, {name});
  return ChainTerms{steps, x.ToArray()}.Request(kSaturated);
}

template <typename Response>
absl::StatusOr<CallInfo> Traffic::Check(const absl::StatusOr<absl::Cord>& reply,
                                        const History::Reading& reading, const Probe& x) const {
  RETURN_IF_ERROR(reply.status());
  Response response;
  ASSIGN_OR_RETURN(const std::vector<absl::Cord> payloads, ParseMessage(*reply, response));
  ASSIGN_OR_RETURN(Result y, Decode(response.y(), payloads, response.info()));
  // A call resolves its name once, so every step has the version of the first.
  const absl::string_view version = *absl::StrSplit(y.info.version, ',').begin();
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(version));
  Turn turn;
  for (int step = 0; step < steps_; ++step) turn = turn.Then(matrix.TurnOf(Op::kNone));
  RETURN_IF_ERROR(CheckProduct(y.array, x, turn));
  return std::move(y.info);
}

void Traffic::Send(Transport& transport, uint64_t choice, absl::Time deadline, Done done) const {
  const Call& call = calls_[choice % calls_.size()];
  transport.CallAsync(
      MethodPath(steps_ == 1 ? Terms::kMethod : ChainTerms::kMethod), call.request, deadline,
      [this, &call, reading = History::Reading(*call.history),
       done = std::move(done)](const absl::StatusOr<absl::Cord>& reply) mutable {
        const absl::Duration now = SteadyTime();
        done(now, steps_ == 1 ? Check<Terms::Response>(reply, reading, call.x)
                              : Check<ChainTerms::Response>(reply, reading, call.x));
        return std::optional<absl::Cord>();
      });
}

}  // namespace sparsewire::load
