#include "server/scheduler/admission.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kShortestPause = absl::Milliseconds(2);
constexpr absl::Duration kLongestPause = absl::Milliseconds(500);

// Long enough for a caller that obeys its retry hint to come back and find its share.
constexpr absl::Duration kShareIsKeptFor = absl::Seconds(1);

// All that one principal can have.
int64_t SharedOut(int64_t limit) { return limit - limit / 8; }

}  // namespace

class Admission::Ledger {
 public:
  struct Holdings {
    int64_t calls = 0;
    int64_t bytes = 0;
  };

  Ledger(Limits limits, std::function<absl::Time()> clock)
      : limits_(limits), clock_(std::move(clock)) {}

  absl::Status Grow(Permit& permit, int64_t bytes) {
    const absl::Time now = clock_();
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(CheckCouldFit(SaturatingSum(permit.bytes_, bytes)));
    ForgetThoseWhoLeft(now);
    Account& account = accounts_[permit.principal_];
    const Holdings more = {permit.bytes_ == 0 ? 1 : 0, bytes};
    if (const std::string why = WhyNot(account.held, more); !why.empty()) {
      account.refused = now;
      return Overloaded(why, usual_stay_ / 2);
    }
    if (more.calls > 0) permit.since_ = now;
    permit.bytes_ += bytes;
    Add(account, more);
    return absl::OkStatus();
  }

  void Release(const Permit& permit) {
    const absl::Time now = clock_();
    const std::lock_guard lock(mutex_);
    const auto account = accounts_.find(permit.principal_);
    Add(account->second, {-1, -permit.bytes_});
    if (account->second.HasLeft(now)) accounts_.erase(account);
    usual_stay_ += (std::min(now - permit.since_, kShareIsKeptFor) - usual_stay_) / 16;
  }

  const Limits& limits() const { return limits_; }

  Holdings total() const {
    const std::lock_guard lock(mutex_);
    return total_;
  }

 private:
  struct Account {
    Holdings held;
    absl::Time refused = absl::InfinitePast();

    bool HasLeft(absl::Time now) const {
      return held.calls == 0 && refused + kShareIsKeptFor <= now;
    }
  };

  absl::Status CheckCouldFit(int64_t bytes) const {
    if (bytes <= SharedOut(limits_.bytes)) return absl::OkStatus();
    return Error(reason::kTooLarge, "the call needs ", bytes == kSaturated ? "over " : "", bytes,
                 " bytes of memory, but max_admitted_bytes is ", limits_.bytes,
                 ", of which one caller may have ", SharedOut(limits_.bytes));
  }

  // Empty if a principal that has `held` may have `more`.
  std::string WhyNot(const Holdings& held, const Holdings& more) const {
    const bool only_call = held.calls + more.calls == 1;
    const auto check = [&](int64_t Holdings::*of, int64_t limit, const char* unit) -> std::string {
      if (more.*of > limit - total_.*of) {
        return absl::StrCat("the server has admitted ", total_.*of, " of its ", limit, unit,
                            ", and has no room for ", more.*of, " more");
      }
      const int64_t share = SharedOut(limit) / std::ssize(accounts_);
      const bool spare = total_.*of + more.*of <= limit / 2;
      if (more.*of == 0 || spare || only_call || held.*of + more.*of <= share) return "";
      return absl::StrCat("this caller has ", held.*of, unit, " admitted, and ", more.*of,
                          " more would pass its share of ", share);
    };
    const std::string calls = check(&Holdings::calls, limits_.calls, " calls");
    return calls.empty() ? check(&Holdings::bytes, limits_.bytes, " bytes") : calls;
  }

  void Add(Account& account, const Holdings& change) {
    for (Holdings* holdings : {&account.held, &total_}) {
      holdings->calls += change.calls;
      holdings->bytes += change.bytes;
    }
  }

  void ForgetThoseWhoLeft(absl::Time now) {
    if (absl::AbsDuration(now - last_forgot_) < kShareIsKeptFor / 4) return;
    last_forgot_ = now;
    std::erase_if(accounts_, [now](const auto& each) { return each.second.HasLeft(now); });
  }

  const Limits limits_;
  const std::function<absl::Time()> clock_;
  mutable std::mutex mutex_;
  std::map<std::string, Account> accounts_;
  Holdings total_;
  absl::Duration usual_stay_;  // A moving mean of how long calls hold their permits.
  absl::Time last_forgot_;
};

Admission::Permit::Permit(std::shared_ptr<Ledger> ledger, std::string principal)
    : ledger_(std::move(ledger)), principal_(std::move(principal)) {}

Admission::Permit::~Permit() {
  if (bytes_ > 0) ledger_->Release(*this);
}

absl::Status Admission::Permit::Grow(int64_t bytes) { return ledger_->Grow(*this, bytes); }

Admission::Admission(Limits limits, std::function<absl::Time()> clock)
    : ledger_(std::make_shared<Ledger>(limits, std::move(clock))) {}

absl::StatusOr<std::shared_ptr<Admission::Permit>> Admission::Admit(std::string principal,
                                                                    int64_t bytes) {
  auto permit = std::make_shared<Permit>(ledger_, std::move(principal));
  RETURN_IF_ERROR(permit->Grow(SaturatingSum(bytes, kBytesOfAnyCall)));
  return permit;
}

const Admission::Limits& Admission::limits() const { return ledger_->limits(); }
int64_t Admission::calls() const { return ledger_->total().calls; }
int64_t Admission::bytes() const { return ledger_->total().bytes; }

absl::Status Overloaded(absl::string_view why, absl::Duration pause) {
  return WithRetryHint(Error(reason::kOverloaded, why, "; try again shortly"),
                       std::clamp(pause, kShortestPause, kLongestPause));
}

}  // namespace sparsewire
