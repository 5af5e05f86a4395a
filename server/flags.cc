#include "server/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// Left to themselves, gRPC would pick port 443 for a bare host, and the HTTP server would listen on
// every interface for a bare port.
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

void AddSize(CLI::App& app, const char* name, int64_t& bytes, int64_t most, const char* help) {
  app.add_option(name, bytes, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->check(CLI::Range(64 * kKiB, most).description(""))
      ->type_name("SIZE")
      ->default_str("");
}

}  // namespace

Flags ParseFlags(int argc, char** argv) {
  Flags flags;
  CLI::App app("Keeps sparse matrices resident on a GPU and serves products with them over gRPC.",
               "sparsewire-server");
  app.footer("A SIZE is a whole number of bytes, or of a unit, as in 512MiB or 2GB.");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", SPARSEWIRE_RELEASE);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return absl::StrCat("sparsewire-server: ", error.what(), " (see --help)\n");
  });

  app.add_option("--listen", flags.listen, "Where to serve gRPC")->check(Address(true));
  app.add_option("--http", flags.http, "Where to serve /metrics, /healthz and /readyz")
      ->check(Address(false));
  app.add_option("--store", flags.store, "The directory that keeps the matrices");
  app.add_option("--backend", flags.backend, "auto takes a GPU if there is one")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
  app.add_option("--kernels", flags.kernels, "cusparse uses nothing else, for comparison")
      ->check(CLI::IsMember({"auto", "cusparse"}));
  app.add_option("--max-batch", flags.max_batch, "The most calls in a batch; 1 turns batching off")
      ->check(CLI::Range(1, 128));
  // Protobuf cannot hold a message of 2 GiB.
  AddSize(app, "--max-message-bytes", flags.max_message_bytes, 2 * kGiB - kMiB,
          "The largest request or reply [256MiB]");
  AddSize(app, "--max-admitted-bytes", flags.max_admitted_bytes, kSaturated / 4,
          "Memory for the calls in progress [half of the host's]");
  AddSize(app, "--workspace-bytes", flags.workspace_bytes, kSaturated / 4,
          "The back end's memory for running batches [a quarter of it]");
  app.add_option("--log-level", flags.log_level, "debug adds gRPC's own messages")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? EXIT_SUCCESS : 2);
  }
  return flags;
}

}  // namespace sparsewire
