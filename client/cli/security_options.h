// The options and variables by which the program trusts a server and shows who it is. They are
// defined here so that only one file has to compile CLI11.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <optional>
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

class SecurityOptions {
 public:
  void Declare(CLI::App& app) {
    const auto text = [&app](const char* flag, std::optional<std::string>& target, const char* type,
                             const char* help) {
      const auto take = [&target](const std::string& given) { target = given; };
      app.add_option_function<std::string>(flag, take, help)->type_name(type)->group(kGroup);
    };
    const auto toggle = [&app](const char* flag, std::optional<bool>& target, const char* help) {
      const auto take = [&target](int64_t count) { target = count > 0; };
      app.add_flag_function(flag, take, help)->group(kGroup);
    };
    toggle("--tls", uses_tls_, "Use TLS; each of the next four implies it");
    text("--ca", ca_file_, "FILE", "Trust these PEM certificates, not the system's");
    text("--server-name", server_name_, "NAME", "Expect this name in the server's certificate");
    text("--cert", cert_file_, "FILE", "Show this PEM certificate, for mutual TLS");
    text("--key", key_file_, "FILE", "Its private key");
    text("--token-file", token_file_, "FILE", "Send this bearer token, not $SPARSEWIRE_TOKEN");
    toggle("--cleartext-token", cleartext_token_, "Send it to another machine without TLS");
  }

  // Takes from the variables what no option has given. Only for the server that they are meant for.
  absl::Status FillFromEnvironment() {
    RETURN_IF_ERROR(Fill(uses_tls_, "SPARSEWIRE_TLS"));
    RETURN_IF_ERROR(Fill(cleartext_token_, "SPARSEWIRE_CLEARTEXT_TOKEN"));
    if (!ca_file_) ca_file_ = Variable("SPARSEWIRE_CA");
    if (!server_name_) server_name_ = Variable("SPARSEWIRE_SERVER_NAME");
    if (!cert_file_) cert_file_ = Variable("SPARSEWIRE_CERT");
    if (!key_file_) key_file_ = Variable("SPARSEWIRE_KEY");
    if (!token_file_) token_file_ = Variable("SPARSEWIRE_TOKEN_FILE");
    if (token_file_->empty()) token_ = Variable("SPARSEWIRE_TOKEN");
    return absl::OkStatus();
  }

  void ApplyTo(ClientOptions& client) const {
    const ClientTls tls = {.ca_file = ca_file_.value_or(""),
                           .server_name = server_name_.value_or(""),
                           .cert_file = cert_file_.value_or(""),
                           .key_file = key_file_.value_or("")};
    if (uses_tls_.value_or(false) || tls != ClientTls()) client.tls = tls;
    client.token = token_;
    client.token_file = token_file_.value_or("");
    client.cleartext_token = cleartext_token_.value_or(false);
  }

 private:
  static constexpr const char* kGroup = "Security";

  static absl::Status Fill(std::optional<bool>& target, const char* name) {
    const std::string value = Variable(name);
    if (target || value.empty() || absl::SimpleAtob(value, &target.emplace()))
      return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(name, " must be true or false"));
  }

  std::optional<bool> uses_tls_;
  std::optional<std::string> ca_file_;
  std::optional<std::string> server_name_;
  std::optional<std::string> cert_file_;
  std::optional<std::string> key_file_;
  std::optional<std::string> token_file_;
  std::string token_;
  std::optional<bool> cleartext_token_;
};

}  // namespace sparsewire::cli
