// The options and variables by which the program trusts a server and shows who it is. They are
// defined here so that only one file has to compile CLI11.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <string>

#include "absl/strings/numbers.h"
#include "client/cpp/types.h"
#include "core/error.h"

namespace sparsewire::cli {

// Empty if it is not set.
inline std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Starts from the variables, which the options then override.
class SecurityOptions {
 public:
  absl::Status ReadSwitches() {
    RETURN_IF_ERROR(ReadSwitch("SPARSEWIRE_TLS", uses_tls_));
    return ReadSwitch("SPARSEWIRE_CLEARTEXT_TOKEN", cleartext_token_);
  }

  void Declare(CLI::App& app) {
    const auto text = [&app](const char* flag, std::string& target, const char* type,
                             const char* help) {
      app.add_option(flag, target, help)->type_name(type)->group(kGroup);
    };
    app.add_flag("--tls", uses_tls_, "Use TLS; each of the next four implies it")->group(kGroup);
    text("--ca", tls_.ca_file, "FILE", "Trust these PEM certificates, not the system's");
    text("--server-name", tls_.server_name, "NAME", "Expect this name in the server's certificate");
    text("--cert", tls_.cert_file, "FILE", "Show this PEM certificate, for mutual TLS");
    text("--key", tls_.key_file, "FILE", "Its private key");
    text("--token-file", token_file_, "FILE", "Send this bearer token, not $SPARSEWIRE_TOKEN");
    app.add_flag("--cleartext-token", cleartext_token_, "Send it to another machine without TLS")
        ->group(kGroup);
  }

  // For a server other than the one that the environment names, and that the token is for.
  void ForgetTheEnvironmentsToken() { token_from_environment_ = false; }

  void ApplyTo(ClientOptions& client) const {
    if (uses_tls_ || tls_ != ClientTls()) client.tls = tls_;
    client.token_file = token_file_;
    if (token_file_.empty() && token_from_environment_) {
      client.token_file = Variable("SPARSEWIRE_TOKEN_FILE");
      if (client.token_file.empty()) client.token = Variable("SPARSEWIRE_TOKEN");
    }
    client.cleartext_token = cleartext_token_;
  }

 private:
  static constexpr const char* kGroup = "Security";

  static absl::Status ReadSwitch(const char* name, bool& target) {
    const std::string value = Variable(name);
    if (value.empty() || absl::SimpleAtob(value, &target)) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(name, " must be true or false"));
  }

  bool uses_tls_ = false;
  ClientTls tls_ = {.ca_file = Variable("SPARSEWIRE_CA"),
                    .server_name = Variable("SPARSEWIRE_SERVER_NAME"),
                    .cert_file = Variable("SPARSEWIRE_CERT"),
                    .key_file = Variable("SPARSEWIRE_KEY")};
  std::string token_file_;
  bool token_from_environment_ = true;
  bool cleartext_token_ = false;
};

}  // namespace sparsewire::cli
