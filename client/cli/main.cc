#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/command_line.h"
#include "client/cli/report.h"
#include "client/cli/typography.h"
#include "proto/process_settings.h"

namespace sparsewire::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

absl::Status Print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) != EOF && std::fflush(stdout) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write to standard output");
}

absl::StatusOr<Report> Perform(const Invocation& invocation, const auto& arguments) {
  if constexpr (requires { Run(arguments); }) {
    return Run(arguments);
  } else if constexpr (requires { Run(invocation.server, invocation.client, arguments); }) {
    return Run(invocation.server, invocation.client, arguments);
  } else {
    ASSIGN_OR_RETURN(const Client client, Client::Connect(invocation.server, invocation.client));
    return Run(client, arguments);
  }
}

// Returns the exit code.
absl::StatusOr<int> Execute(const Invocation& invocation) {
  if (invocation.help) {
    RETURN_IF_ERROR(Print(*invocation.help));
    return 0;
  }
  const auto perform = [&](const auto& arguments) { return Perform(invocation, arguments); };
  ASSIGN_OR_RETURN(const Report report, std::visit(perform, invocation.command));
  RETURN_IF_ERROR(Print(invocation.json ? ToJson(report) : ToText(report)));
  if (const auto* load = std::get_if<LoadReport>(&report)) {
    RETURN_IF_ERROR(load->loop.first_failure);
  }
  const auto* health = std::get_if<HealthReport>(&report);
  return health == nullptr || health->all_serve() ? 0 : kFailed;
}

// The id under which the server logged a failure, unless its text says all that there is to know.
std::string RequestText(const absl::Status& status) {
  const std::string id = RequestIdOf(status);
  if (id.empty() || absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
      absl::IsAborted(status)) {
    return "";
  }
  return absl::StrCat(" (request ", id, ")");
}

std::string FailureText(const absl::Status& status) {
  const std::string reason = ReasonOf(status);
  const std::string cause = reason.empty() ? absl::StatusCodeToString(status.code()) : reason;
  return OneLine(absl::StrCat("sparsewire: ", cause, ": ", status.message(), RequestText(status))) +
         "\n";
}

absl::Status WithWhyNoToken(const absl::Status& status, const ClientOptions& client) {
  const bool was_passed_over = client.token.empty() && client.token_file.empty() &&
                               (std::getenv("SPARSEWIRE_TOKEN") != nullptr ||
                                std::getenv("SPARSEWIRE_TOKEN_FILE") != nullptr);
  if (!absl::IsUnauthenticated(status) || !was_passed_over) return status;
  return Suffixed(status,
                  "; the environment's goes only to the server that SPARSEWIRE_SERVER names");
}

int Complain(const absl::Status& status, bool json, int exit_code) {
  std::fputs((json ? FailureJson(status) : FailureText(status)).c_str(), stderr);
  return exit_code;
}

int Main(const std::vector<std::string>& words) {
  TuneProcessForCalls();
  // gRPC would log each failed handshake, beside our one line.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  const absl::StatusOr<Invocation> invocation = ParseCommandLine(words);
  if (!invocation.ok()) {
    return Complain(invocation.status(), std::ranges::count(words, "--json") > 0, kMisused);
  }
  try {
    const absl::StatusOr<int> exit_code = Execute(*invocation);
    if (exit_code.ok()) return *exit_code;
    return Complain(WithWhyNoToken(exit_code.status(), invocation->client), invocation->json,
                    kFailed);
  } catch (const std::bad_alloc&) {
    return Complain(Error(reason::kOutOfMemory, "this machine has too little memory"),
                    invocation->json, kFailed);
  }
}

}  // namespace
}  // namespace sparsewire::cli

int main(int argc, char** argv) { return sparsewire::cli::Main({argv + 1, argv + argc}); }
