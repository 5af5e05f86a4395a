// Three replicas under checked load, while they and their store come and go.
#include <deque>

#include "absl/time/clock.h"
#include "tests/load/periodic.h"
#include "tests/load/replicas/caller.h"
#include "tests/load/scenarios.h"

namespace sparsewire::load {
namespace {

constexpr int kKilled = 0;
constexpr int kDrained = 1;
constexpr int kSurvivor = 2;

// The pause has this many shares of the duration, and each of the five other phases has one.
constexpr int kSharesOfPause = 3;
constexpr int kShares = 5 + kSharesOfPause;

// Bounds the versions that a name gathers, and the time to audit them, however long the run is.
constexpr int kMostWritesEach = 200;

constexpr absl::Duration kBetweenReads = absl::Milliseconds(5);

class Run {
 public:
  Run(const Setting& setting, Fleet& fleet, Client client)
      : setting_(setting),
        fleet_(fleet),
        client_(std::move(client)),
        stock_(setting),
        seeds_(setting.seed + 1) {}

  ~Run() { StopCallers(); }

  absl::Status GoThroughPhases() {
    RETURN_IF_ERROR(Add(stock_.in_use, 4, kSurvivor));
    RETURN_IF_ERROR(Add(stock_.cold, 1, kKilled));
    RETURN_IF_ERROR(Hold());

    logbook_.Enter(Phase::kKilled);
    fleet_.Kill(kKilled);
    RETURN_IF_ERROR(Hold());

    logbook_.Enter(Phase::kDrained);
    RETURN_IF_ERROR(fleet_.Drain(kDrained));
    RETURN_IF_ERROR(Hold());

    logbook_.Enter(Phase::kRestarted);
    RETURN_IF_ERROR(fleet_.Restart({kKilled, kDrained}));
    RETURN_IF_ERROR(Hold());
    for (int i = 0; i < Fleet::kSize; ++i) RETURN_IF_ERROR(Add(stock_.stranded, 2, i));

    logbook_.Enter(Phase::kPaused);
    fleet_.PauseStore();
    const absl::Status paused = Hold(kSharesOfPause);
    logbook_.Enter(Phase::kWaking);
    RETURN_IF_ERROR(fleet_.ResumeStore());
    RETURN_IF_ERROR(paused);

    logbook_.Enter(Phase::kResumed);
    return Hold();
  }

  absl::Status Finish(Report& report) {
    StopCallers();
    const absl::Status faults = logbook_.Finish(report);
    report.Note({{"stale_reads", fleet_.CountStaleReads()}});
    const absl::Status audit =
        fleet_.Retire([this](const Client& each) { return stock_.Audit(each); });
    report.Note({{"acknowledged_versions", stock_.versions()},
                 {"audit", audit.ok() ? "nothing is lost" : audit.ToString()}});
    return faults.ok() ? audit : faults;
  }

 private:
  absl::Status Add(Stock::Group& group, int count, int replica) {
    return stock_.Add(group, count, fleet_.Connect(replica));
  }

  // Lets the phase have its time, and then goes on until it has seen every kind of call.
  absl::Status Hold(int shares = 1) {
    StartCallers(ReaderKinds(), kBetweenReads);
    StartCallers(WriterKinds(), setting_.duration / kMostWritesEach);
    absl::SleepFor(setting_.duration * shares / kShares);
    return logbook_.AwaitEach(kinds_);
  }

  void StartCallers(const std::vector<Caller::Kind>& kinds, absl::Duration pause) {
    for (const Caller::Kind& kind : kinds) {
      if (kind.from != logbook_.phase()) continue;
      kinds_.push_back(kind.name);
      Caller caller = {kind, client_, fleet_, stock_, logbook_, Random(seeds_())};
      callers_.emplace_back(pause, [caller]() mutable {
        const absl::Status check = caller.kind.call(caller);
        if (!check.ok()) caller.logbook.WrongAnswer(caller.kind.name, check);
        return absl::OkStatus();
      });
    }
  }

  void StopCallers() {
    logbook_.Enter(Phase::kOver);
    callers_.clear();
  }

  const Setting& setting_;
  Fleet& fleet_;
  const Client client_;
  Stock stock_;
  Logbook logbook_;
  Random seeds_;
  std::vector<std::string> kinds_;
  std::deque<Periodic> callers_;
};

}  // namespace

absl::Status Replicas(const Setting& setting, Report& report) {
  Fleet fleet(setting);
  ASSIGN_OR_RETURN(Client client,
                   Client::Connect(fleet.address(), {.transfer_timeout = absl::Minutes(2),
                                                     .failover = setting.failover}));
  ASSIGN_OR_RETURN(const ServerInfo info, client.Info());
  report.Note({{"route", setting.route}, {"backend", info.backend}, {"device", info.device}});
  Run run(setting, fleet, std::move(client));
  absl::Status status = run.GoThroughPhases();
  status.Update(run.Finish(report));
  return status;
}

}  // namespace sparsewire::load
