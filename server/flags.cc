#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/error.h"
#include "core/loopback.h"
#include "core/name.h"
#include "server/rpc/grpc_server.h"
#include "server/store/s3/settings.h"

namespace sparsewire {
namespace {

// Left to itself, the HTTP server would listen on every interface for a bare port.
CLI::Validator Address(bool or_unix) {
  const std::string form = or_unix ? "HOST:PORT or unix:PATH" : "HOST:PORT";
  const auto check = [=](const std::string& address) -> std::string {
    const size_t colon = address.rfind(':');
    uint32_t port = 0;
    const bool tcp = colon != std::string::npos && colon > 0 &&
                     absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= UINT16_MAX;
    const bool is_unix = absl::StartsWith(address, "unix:");
    if (is_unix ? or_unix && address != "unix:" : tcp) return "";
    return Quoted(address) + " is not " + form;
  };
  return {check, form};
}

std::string CheckPreload(const std::string& pattern) {
  if (pattern == "*") return "";
  const absl::Status status = absl::EndsWith(pattern, "*")
                                  ? CheckName(pattern.substr(0, pattern.size() - 1))
                                  : Reference::Parse(pattern).status();
  return std::string(status.message());
}

CLI::Validator EmptyOr(absl::Status (*check)(const std::string&)) {
  return {[check](const std::string& text) {
            return text.empty() ? "" : std::string(check(text).message());
          },
          ""};
}

void AddSize(CLI::App& app, const char* name, int64_t& bytes, const char* help,
             int64_t most = kSaturated / 4) {
  app.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(64 * kKiB, most).description(""))
      ->type_name("SIZE")
      ->default_str("");
}

void AddCount(CLI::App& app, const char* name, auto& count, const char* help, int most = 1 << 30) {
  app.add_option(name, count, help)->check(CLI::Range(1, most).description(""));
}

void AddTime(CLI::App& app, const char* name, auto& duration, const char* help,
             absl::Duration least = absl::Milliseconds(1)) {
  const auto take = [name, &duration, least](const std::string& text) {
    absl::Duration parsed;
    if (!absl::ParseDuration(text, &parsed) || parsed < least ||
        parsed == absl::InfiniteDuration()) {
      throw CLI::ValidationError(name,
                                 absl::StrCat(Quoted(text), " is not a time of at least ",
                                              absl::FormatDuration(least), ", with its unit"));
    }
    duration = parsed;
  };
  app.add_option_function<std::string>(name, take, help)->type_name("TIME");
}

void AddBasics(CLI::App& app, Flags& flags) {
  app.add_option("--listen", flags.listen, "Where to serve gRPC")->check(Address(true));
  app.add_option("--http", flags.http, "Where to serve /metrics, /healthz and /readyz")
      ->check(Address(false));
  app.add_option("--backend", flags.backend, "auto takes a GPU if there is one")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  app.add_option("--kernels", flags.kernels, "cusparse uses nothing else, for comparison")
      ->check(CLI::IsMember({"auto", "cusparse"}));
  app.add_option("--preload", flags.preload,
                 "Names, pins or PREFIX* to load and tune before turning ready")
      ->delimiter(',')
      ->check(CheckPreload)
      ->type_name("NAME,...")
      ->default_str("");
  AddTime(
      app, "--busy-wait", flags.busy_wait,
      "How long two threads poll for work before they sleep [2ms on a GPU with 8 cores, else 0]",
      absl::ZeroDuration());
  app.add_option("--log-level", flags.log_level, "debug adds every call, and gRPC's own errors")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  app.add_option("--log-format", flags.log_format, "Either has one line for each entry")
      ->check(CLI::IsMember({"text", "json"}));
}

void AddStore(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Store");
  app.add_option("--store", flags.store,
                 "The directory, or s3://BUCKET/PREFIX, that keeps the matrices");
  app.add_option("--s3-endpoint", flags.s3_endpoint,
                 "The S3 service [AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, or else AWS]")
      ->check(EmptyOr(s3::CheckEndpoint))
      ->type_name("URL");
  app.add_option("--s3-region", flags.s3_region,
                 "The bucket's region [AWS_REGION, AWS_DEFAULT_REGION, or else us-east-1]")
      ->check(EmptyOr(s3::CheckRegion));
  AddCount(app, "--keep-versions", flags.keep_versions, "The versions that a name keeps", 1000);
  AddTime(app, "--grace", flags.grace,
          "How long a replaced version is kept in any case, and then its data [10m]",
          absl::Seconds(1));
  AddCount(app, "--max-names", flags.max_names, "The most names");
  AddSize(app, "--max-stored-bytes", flags.max_stored_bytes, "The most bytes of versions [any]");
}

void AddLimits(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Limits");
  AddCount(app, "--max-batch", flags.max_batch, "The most calls in a batch; 1 turns batching off",
           128);
  AddCount(app, "--max-calls", flags.max_calls, "The most calls in progress");
  AddCount(app, "--max-connections", flags.max_connections, "About the most connections", 1 << 20);
  AddCount(app, "--max-streams", flags.max_streams, "The most calls open on one connection");
  AddSize(app, "--max-message-bytes", flags.max_message_bytes,
          "The largest request or reply [256MiB]", GrpcServer::kLargestMessage);
  AddSize(app, "--max-admitted-bytes", flags.max_admitted_bytes,
          "Host memory for the calls in progress [half of it; on the CPU, a quarter]");
  AddSize(app, "--cache-bytes", flags.cache_bytes,
          "Host memory for versions [a third of it; on the CPU, a quarter]");
  AddSize(app, "--workspace-bytes", flags.workspace_bytes,
          "The back end's memory for running batches [a quarter of it; on the CPU, an eighth]");
  AddSize(app, "--resident-bytes", flags.resident_bytes,
          "The back end's memory for matrices and their plans [the rest; on the CPU, a quarter]");
  AddTime(app, "--idle-timeout", flags.idle_timeout,
          "How long to wait for a caller to send or take a message [60s]");
  AddTime(app, "--max-connection-age", flags.max_connection_age,
          "When to ask a client to connect anew, and so to find new replicas [5m]",
          absl::Milliseconds(100));
  AddTime(app, "--drain-delay", flags.drain_delay,
          "How long to take calls after SIGTERM, unready, while balancers notice [0s]",
          absl::ZeroDuration());
  AddTime(app, "--drain-timeout", flags.drain_timeout,
          "How long calls in progress may go on after that [10s]", absl::ZeroDuration());
  AddTime(app, "--lane-timeout", flags.lane_timeout,
          "Exit if one step holds a lane for this long [5m on a GPU, never on the CPU]");
}

void AddAccess(CLI::App& app, Flags& flags) {
  app.option_defaults()->group("Access");
  const auto add_file = [&app](const char* name, std::string& path, const char* help) {
    // As from a shell variable that is not set, which must not turn a guard off.
    const auto check = [](const std::string& text) { return text.empty() ? "it is empty" : ""; };
    return app.add_option(name, path, help)->type_name("FILE")->check(check);
  };
  CLI::Option* cert = add_file("--tls-cert", flags.tls.certificate, "The server's chain, in PEM");
  cert->needs(add_file("--tls-key", flags.tls.key, "Its key, in PEM")->needs(cert));
  add_file("--tls-client-ca", flags.tls.client_ca, "Ask each client for a certificate from these")
      ->needs(cert);
  add_file("--tokens", flags.tokens,
           "Ask each call for one of these: TOKEN PRINCIPAL ROLE PREFIX...");
  app.add_flag("--insecure", flags.insecure,
               "Listen beyond loopback without both TLS and authentication");
  app.add_flag("--insecure-http", flags.insecure_http,
               "Let only --http, which has neither, listen beyond loopback");
}

void CheckExposure(const Flags& flags) {
  if (flags.insecure) return;
  const bool guarded =
      !flags.tls.certificate.empty() && (!flags.tokens.empty() || !flags.tls.client_ca.empty());
  if (!guarded && !IsLoopback(flags.listen)) {
    throw CLI::ValidationError(
        "--listen", Quoted(flags.listen) +
                        " is not loopback, so it needs --tls-cert and either --tokens or "
                        "--tls-client-ca; or else --insecure, which lets anyone in");
  }
  if (!flags.insecure_http && !IsLoopback(flags.http)) {
    throw CLI::ValidationError(
        "--http", Quoted(flags.http) + " is not loopback, so it needs --insecure-http");
  }
}

std::string VariableOf(const CLI::Option& option) {
  return "SPARSEWIRE_" +
         absl::AsciiStrToUpper(absl::StrReplaceAll(option.get_single_name(), {{"-", "_"}}));
}

// One line, which also names the variable of a flag at fault if that is set.
std::string Complaint(const CLI::App* app, const CLI::Error& error) {
  std::string text = absl::StrReplaceAll(error.what(), {{"\n", "\\n"}});
  for (const CLI::Option* option : app->get_options()) {
    const bool at_fault =
        absl::StrContains(absl::StrReplaceAll(text + " ", {{":", " "}}), option->get_name() + " ");
    if (at_fault && std::getenv(option->get_envname().c_str()) != nullptr) {
      absl::StrAppend(&text, "; ", option->get_envname(), " is set");
    }
  }
  return absl::StrCat("sparsewire-server: ", text, " (see --help)\n");
}

}  // namespace

Flags ParseFlags(int argc, char** argv) {
  Flags flags;
  CLI::App app("Keeps sparse matrices resident on a GPU and serves products with them over gRPC.",
               "sparsewire-server");
  app.footer(
      "A SIZE is a whole number of bytes, or of a unit, as in 512MiB or 2GB. A TIME has a unit, as "
      "in 500ms or 10m.");
  app.option_defaults()->always_capture_default();
  app.failure_message(Complaint);
  for (const auto add : {AddBasics, AddStore, AddLimits, AddAccess}) add(app, flags);
  for (CLI::Option* option : app.get_options()) {
    if (option != app.get_help_ptr()) option->envname(VariableOf(*option));
  }
  app.set_version_flag("--version", SPARSEWIRE_RELEASE)->group("Options");

  try {
    app.parse(argc, argv);
    CheckExposure(flags);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? EXIT_SUCCESS : 2);
  }
  return flags;
}

}  // namespace sparsewire
