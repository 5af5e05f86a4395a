#include "server/store/s3/client.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/time/clock.h"
#include "core/error.h"
#include "server/store/layout.h"

namespace sparsewire::s3 {
namespace {

using Clock = Breaker::Clock;

constexpr int kMostAttempts = 6;
constexpr absl::Duration kFirstPause = absl::Milliseconds(50);

// Doubles each time, and is random so that replicas do not come back together.
absl::Duration PauseAfter(int attempt) {
  std::random_device random;
  return kFirstPause * (1 << (attempt - 1)) * std::uniform_real_distribution(0.5, 1.0)(random);
}

}  // namespace

Client::Client(Settings settings)
    : transport_(std::move(settings)), breaker_([this] { return Probe(); }) {}

absl::StatusOr<Reply> Client::Ask(const Request& request) {
  const Clock::duration time_to_retry =
      absl::ToChronoNanoseconds(transport_.settings().patience / 2);
  Clock::time_point last_chance = Clock::time_point::max();
  bool repeated = false;
  for (int attempt = 1;; ++attempt) {
    RETURN_IF_ERROR(breaker_.Admit());
    const Clock::time_point began = Clock::now();
    Reply reply = Attempt(request);
    repeated |= reply.in_doubt();
    if (!reply.unserved()) breaker_.NoteAnswer();
    if (!reply.transient()) {
      reply.repeated = repeated;
      return reply;
    }
    last_chance = std::min(last_chance, Clock::now() + time_to_retry);
    if (attempt == kMostAttempts || Clock::now() >= last_chance) {
      breaker_.NoteFailure(reply.error, began);
      return reply.error;
    }
    absl::SleepFor(PauseAfter(attempt));
  }
}

absl::StatusOr<Reply> Client::Demand(const Request& request) {
  ASSIGN_OR_RETURN(Reply reply, Ask(request));
  RETURN_IF_ERROR(reply.error);
  return reply;
}

Reply Client::Attempt(const Request& request) {
  return {transport_.Send(request), request, transport_.settings()};
}

absl::Status Client::Probe() {
  const Reply reply = Attempt({.key = transport_.settings().prefix + layout::kMarker});
  return reply.unserved() ? reply.error : absl::OkStatus();
}

}  // namespace sparsewire::s3
