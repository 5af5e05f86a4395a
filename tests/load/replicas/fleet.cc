#include "tests/load/replicas/fleet.h"

#include <csignal>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "tests/load/target.h"

namespace sparsewire::load {
namespace {

constexpr absl::Duration kFrozenFor = absl::Milliseconds(200);
constexpr absl::Duration kBetweenScrapes = absl::Milliseconds(200);

constexpr const char* kProducts = R"(sparsewire_calls_total{rpc="Multiply",status="OK"})";

std::string FreeAddress() { return absl::StrCat("127.0.0.1:", FreePort()); }

// Nothing if the server is gone.
std::optional<double> StaleReadsOf(const Server& server) {
  try {
    return server.Metric("sparsewire_stale_reads_total");
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

Fleet::Fleet(const Setting& setting) : setting_(setting) {
  store_.MakeBucket("replicas");
  std::vector<std::string> addresses;
  for (Replica& replica : replicas_) {
    Start(replica.server);
    addresses.push_back(replica.server->address());
  }
  address_ = absl::StrJoin(addresses, ",");
  if (setting.route == "proxy") StartProxy();
  scraper_.emplace(kBetweenScrapes, [this] {
    CountStaleReads();
    return absl::OkStatus();
  });
}

void Fleet::Start(std::optional<Server>& server) const {
  Flags flags = setting_.server_flags;
  flags["--backend"] = setting_.backend;
  flags["--store"] = "s3://replicas/store";
  flags["--listen"] = FreeAddress();
  flags["--http"] = FreeAddress();
  // No version is pruned before the audit, and a drain outlasts the proxy's health checks.
  flags.insert({{"--keep-versions", "1000"}, {"--drain-delay", "1500ms"}});
  flags.insert({"--max-connection-age", "2s"});  // So that connections are replaced in each phase.
  server.emplace(flags, Launch{.environment = store_.environment()});
}

void Fleet::StartProxy() {
  address_ = FreeAddress();
  std::vector<std::string> environment = {"PROXY_GRPC=" + address_, "PROXY_HTTP=" + FreeAddress()};
  for (int i = 0; i < kSize; ++i) {
    const Server& server = *replicas_[i].server;
    const std::string& http = server.http_address();
    environment.push_back(absl::StrCat("REPLICA_", i + 1, "=", server.address()));
    environment.push_back(
        absl::StrCat("REPLICA_", i + 1, "_HTTP_PORT=", http.substr(http.rfind(':') + 1)));
  }
  const std::string& chosen = setting_.haproxy_config;
  const std::vector<std::string> arguments = {"-db", "-f",
                                              chosen.empty() ? SPARSEWIRE_HAPROXY_CONFIG : chosen};
  proxy_.emplace(FindOnPath("haproxy"), arguments, environment);
  Soon([this] { return proxy_->ended() || Client::Connect(address_).ok(); });
  if (proxy_->ended()) throw std::runtime_error("haproxy ended: " + proxy_->Wait().err);
}

absl::Status Fleet::ResumeStore() {
  store_.Resume();
  for (int i = 0; i < kSize; ++i) {
    const Client replica = Connect(i);
    if (!Soon([&] { return replica.List("none").ok(); })) return replica.List("none").status();
  }
  return absl::OkStatus();
}

void Fleet::Kill(int replica) {
  Server& server = *replicas_[replica].server;
  CountStaleReads();
  server.Signal(SIGSTOP);
  absl::SleepFor(kFrozenFor);
  server.Stop(SIGKILL);
}

absl::Status Fleet::Drain(int replica) {
  return CheckExit(replicas_[replica].server->Stop(SIGTERM));
}

absl::Status Fleet::Restart(std::initializer_list<int> replicas) {
  for (const int replica : replicas) {
    const std::lock_guard lock(mutex_);
    replicas_[replica].server->Start();
    replicas_[replica].stale_reads = 0;
  }
  for (const int replica : replicas) {
    if (!Soon([&] { return replicas_[replica].server->Metric(kProducts) > 0; })) {
      return absl::InternalError("no call reaches a replica that is back");
    }
  }
  return absl::OkStatus();
}

absl::Status Fleet::Retire(absl::FunctionRef<absl::Status(const Client&)> audit) {
  for (int i = 0; i < kSize; ++i) {
    RETURN_IF_ERROR(Prefixed(absl::StrCat("replica ", i + 1, ": "), audit(Connect(i))));
    replicas_[i].server->Signal(SIGTERM);
  }
  std::optional<Server> fresh;
  Start(fresh);
  RETURN_IF_ERROR(Prefixed("a fresh server: ", audit(fresh->Connect())));
  fresh->Stop(SIGKILL);
  for (Replica& replica : replicas_) RETURN_IF_ERROR(CheckExit(replica.server->Wait()));
  return absl::OkStatus();
}

int64_t Fleet::CountStaleReads() {
  const std::lock_guard lock(mutex_);
  for (Replica& replica : replicas_) {
    const auto count =
        static_cast<int64_t>(StaleReadsOf(*replica.server).value_or(replica.stale_reads));
    stale_reads_ += count - std::exchange(replica.stale_reads, count);
  }
  return stale_reads_;
}

}  // namespace sparsewire::load
