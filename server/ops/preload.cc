#include "server/ops/preload.h"

#include <spdlog/spdlog.h>

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "server/ops/put.h"

namespace sparsewire {
namespace {

constexpr absl::Duration kBetweenAttempts = absl::Milliseconds(500);

class TheServer : public Caller {
  absl::Time deadline() const override { return absl::InfiniteFuture(); }
  bool has_left() const override { return false; }
};

absl::Status Tune(const Context& context, const MatrixHandle& matrix) {
  std::promise<absl::Status> promise;
  std::future<absl::Status> tuned = promise.get_future();
  TuneForBatches(context, matrix, std::make_shared<TheServer>(),
                 [promise = std::move(promise)](const absl::Status& status) mutable {
                   promise.set_value(status);
                 });
  return tuned.get();
}

void Warn(absl::string_view what, const absl::Status& status) {
  spdlog::warn("cannot preload {}: {}", Quoted(what), std::string(status.message()));
}

// To turn ready with nothing loaded would let a rollout stop the replicas that can still serve.
template <typename Step>
auto OutwaitingTheStore(absl::string_view what, Step step) {
  for (bool told = false;; told = true) {
    auto outcome = step();
    if (ReasonOf(outcome.status()) != reason::kStoreFailure.name) return outcome;
    if (!told) {
      spdlog::warn("waiting for the store, to preload {}: {}", Quoted(what),
                   std::string(outcome.status().message()));
    }
    absl::SleepFor(kBetweenAttempts);
  }
}

absl::Status LoadAndTune(const Context& context, absl::string_view text) {
  ASSIGN_OR_RETURN(const Reference reference, Reference::Parse(text));
  ASSIGN_OR_RETURN(const MatrixHandle matrix,
                   OutwaitingTheStore(text, [&] { return context.catalog.Open(reference); }));
  return Tune(context, matrix);
}

void PreloadOne(const Context& context, absl::string_view text) {
  const absl::Status status = CatchBadAlloc([&] { return LoadAndTune(context, text); });
  status.ok() ? spdlog::info("preloaded {}", Quoted(text)) : Warn(text, status);
}

// Unlike List, this has the names whose records cannot be read, so that loading them tells why.
absl::StatusOr<std::vector<std::string>> NamesToLoad(Store& store, absl::string_view prefix) {
  std::vector<std::string> names;
  RETURN_IF_ERROR(store.ScanRecords(prefix, "", [&](absl::string_view name, const auto& found) {
    const absl::StatusOr<TaggedRecord> read = DecodeFound(name, found);
    if (!IsTemporary(name) && !(read.ok() && read->record.current.empty())) {
      names.emplace_back(name);
    }
    return true;
  }));
  return names;
}

void PreloadAll(const Context& context, absl::string_view prefix) {
  const std::string pattern = absl::StrCat(prefix, "*");
  const absl::StatusOr<std::vector<std::string>> names =
      OutwaitingTheStore(pattern, [&] { return NamesToLoad(context.catalog.store(), prefix); });
  if (!names.ok()) return Warn(pattern, names.status());
  for (const std::string& name : *names) PreloadOne(context, name);
}

}  // namespace

void Preload(const Context& context, std::span<const std::string> patterns) {
  for (absl::string_view pattern : patterns) {
    const bool is_prefix = absl::ConsumeSuffix(&pattern, "*");
    is_prefix ? PreloadAll(context, pattern) : PreloadOne(context, pattern);
  }
}

}  // namespace sparsewire
