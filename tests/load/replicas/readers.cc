#include <future>

#include "core/dense.h"
#include "core/sizes.h"
#include "tests/load/replicas/caller.h"

namespace sparsewire::load {
namespace {

// Far more than a proxy keeps of a request in order to send it again.
constexpr int64_t kWideBytes = 128 << 10;

// One call on one of a group's matrices. Make it just before the call.
class Read {
 public:
  Read(Caller& caller, Stock::Group& group, Pin pin = Pin::kNone)
      : caller_(caller),
        cold_(&group == &caller.stock.cold),
        subject_(group[caller.random() % group.size()]),
        stale_reads_(caller.fleet.stale_reads()),
        reading_(subject_.history, pin),
        call_(caller.logbook.Begin(caller.kind.name)) {}

  Matrix matrix() const { return caller_.client.Open(reading_.reference()).value(); }
  const Rotation& pinned() const { return *reading_.pinned(); }

  Probe ProbeOf(int64_t bytes) {
    const int64_t rows = subject_.first.rows;
    return {DType::kF32, rows, 1 + bytes / (rows * SizeOf(DType::kF32)), caller_.random()};
  }

  // Replicas let go of a version once it is replaced, so a pin on that one needs a load.
  bool Answered(const absl::Status& outcome) {
    const Need need = cold_ || reading_.Overtaken() ? Need::kLoad : Need::kResident;
    caller_.logbook.Ended(call_, need, outcome);
    return outcome.ok();
  }

  // A version that is too old is right only if a replica has owned to a stale read meanwhile.
  absl::StatusOr<Rotation> Served(const std::string& version) {
    absl::StatusOr<Rotation> matrix = reading_.Served(version);
    if (matrix.ok() || caller_.fleet.CountStaleReads() == stale_reads_) return matrix;
    caller_.logbook.StaleAnswer();
    reading_.AllowStale();
    return reading_.Served(version);
  }

 private:
  Caller& caller_;
  const bool cold_;
  Subject& subject_;
  const int64_t stale_reads_;
  History::Reading reading_;
  const Logbook::Call call_;
};

absl::Status Multiply(Caller& caller, Stock::Group& group, int64_t bytes, Pin pin = Pin::kNone) {
  Read read(caller, group, pin);
  const Probe x = read.ProbeOf(bytes);
  const absl::StatusOr<Result> y = caller.client.Multiply({read.matrix(), x.ToArray()});
  if (!read.Answered(y.status())) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Rotation matrix, read.Served(y->info.version));
  return CheckProduct(y->array, x, matrix.TurnOf(Op::kNone));
}

absl::Status MultiplyAsync(Caller& caller) {
  Read read(caller, caller.stock.in_use);
  const Probe x = read.ProbeOf(kWideBytes);
  ASSIGN_OR_RETURN(const Dense operand, Dense::From(x.ToArray()));
  std::vector<float> y(x.rows * x.columns);
  std::packaged_task done([](absl::StatusOr<CallInfo> info) { return info; });
  std::future<absl::StatusOr<CallInfo>> reply = done.get_future();
  read.matrix().MultiplyAsync(operand.view(), {y.data(), Layout::RowMajor(x.rows, x.columns)}, {},
                              std::move(done));
  const absl::StatusOr<CallInfo> info = reply.get();
  if (!read.Answered(info.status())) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Rotation matrix, read.Served(info->version));
  return CheckProduct({.shape = {x.rows, x.columns}, .values = Elements::Own(std::move(y))}, x,
                      matrix.TurnOf(Op::kNone));
}

// The SDK does not say which version a Get gave, so it is pinned.
absl::Status Get(Caller& caller, Stock::Group& group) {
  Read read(caller, group, Pin::kCurrent);
  const absl::StatusOr<Array> copy = read.matrix().Get();
  if (!read.Answered(copy.status())) return absl::OkStatus();
  return CheckCopy(*copy, Format::kCsr, read.pinned());
}

absl::Status Describe(Caller& caller) {
  Read read(caller, caller.stock.in_use);
  const absl::StatusOr<Description> description = read.matrix().Describe();
  if (!read.Answered(description.status())) return absl::OkStatus();
  return read.Served(description->version.version).status();
}

}  // namespace

std::vector<Caller::Kind> ReaderKinds() {
  return {
      {"multiply", [](Caller& c) { return Multiply(c, c.stock.in_use, 0); }},
      {"multiply pinned", [](Caller& c) { return Multiply(c, c.stock.in_use, 0, Pin::kCurrent); }},
      {"multiply wide", [](Caller& c) { return Multiply(c, c.stock.in_use, kWideBytes); }},
      {"multiply wide async", MultiplyAsync},
      {"get", [](Caller& c) { return Get(c, c.stock.in_use); }},
      {"describe", Describe},
      {"stranded multiply", [](Caller& c) { return Multiply(c, c.stock.stranded, kWideBytes); },
       Phase::kPaused},
      {"stranded get", [](Caller& c) { return Get(c, c.stock.stranded); }, Phase::kPaused},
      {"cold multiply", [](Caller& c) { return Multiply(c, c.stock.cold, 0); }, Phase::kPaused},
  };
}

}  // namespace sparsewire::load
