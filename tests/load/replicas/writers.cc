#include "absl/time/clock.h"
#include "tests/load/replicas/caller.h"

namespace sparsewire::load {
namespace {

template <typename Write>
auto Insist(Caller& caller, Write write) {
  while (true) {
    const Logbook::Call call = caller.logbook.Begin(caller.kind.name);
    auto outcome = write();
    caller.logbook.Ended(call, Need::kWrite, outcome.status());
    if (outcome.ok() || call.began == Phase::kOver) return outcome;
    absl::SleepFor(absl::Milliseconds(50));
  }
}

Rotation Small(Caller& caller) { return {DType::kF64, 64, 8, caller.random()}; }

absl::StatusOr<Matrix> Put(Caller& caller, const std::string& name, const Rotation& matrix,
                           bool stage = false) {
  const Array array = matrix.ToArray();
  ASSIGN_OR_RETURN(Matrix stored, Insist(caller, [&] {
                     return caller.client.Put(name, array, {.stage = stage});
                   }));
  caller.stock.Kept(stored, matrix);
  if (!stage) caller.stock.Moved(stored);
  return stored;
}

absl::Status Replace(Caller& caller) {
  Subject& subject = caller.stock.in_use.front();
  const Rotation matrix = subject.Fresh();
  return subject.history.Record(matrix, [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const Matrix stored, Put(caller, subject.history.name(), matrix));
    return stored.version();
  });
}

absl::Status PutNew(Caller& caller) {
  const Rotation matrix = Small(caller);
  return Put(caller, absl::StrCat("new-", matrix.seed), matrix).status();
}

absl::Status StageShared(Caller& caller) {
  return Put(caller, "shared", Small(caller), /*stage=*/true).status();
}

absl::Status Promote(Caller& caller) {
  ASSIGN_OR_RETURN(const Matrix staged, Put(caller, "promoted", Small(caller), /*stage=*/true));
  const auto promote = [&] { return caller.client.Promote(staged.reference()); };
  RETURN_IF_ERROR(Insist(caller, promote).status());
  caller.stock.Moved(staged);
  return absl::OkStatus();
}

absl::Status StoreProduct(Caller& caller) {
  Subject& subject = caller.stock.in_use.back();
  const Probe x = {DType::kF32, subject.first.rows, 1, caller.random()};
  ASSIGN_OR_RETURN(const Matrix a, caller.client.Open(subject.history.name()));
  const auto store = [&] { return caller.client.MultiplyInto("product", {a, x.ToArray()}); };
  ASSIGN_OR_RETURN(const Matrix stored, Insist(caller, store));
  caller.stock.Kept(stored, [x, turn = subject.first.TurnOf(Op::kNone)](const Array& y) {
    return CheckProduct(y, x, turn);
  });
  caller.stock.Moved(stored);
  return absl::OkStatus();
}

}  // namespace

std::vector<Caller::Kind> WriterKinds() {
  return {{"write: replace", Replace},
          {"write: new name", PutNew},
          {"write: race on one name", StageShared},
          {"write: race on one name", StageShared},
          {"write: stage and promote", Promote},
          {"write: store a product", StoreProduct}};
}

}  // namespace sparsewire::load
