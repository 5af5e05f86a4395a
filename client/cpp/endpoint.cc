#include "client/cpp/endpoint.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

constexpr std::array kHangUps = {"Socket closed", "reset by peer", "Broken pipe", "Unwrap failed",
                                 "Handshake read failed"};

// From what gRPC says of a connection that failed. Empty if TLS, or the lack of it, is not to
// blame.
absl::string_view LikelyCause(absl::string_view details, bool uses_tls) {
  const auto says = [&](const char* sign) { return absl::StrContains(details, sign); };
  if (says("wrong version number")) return "the server does not seem to speak TLS";
  if (says("certificate verify failed")) {
    return "no trusted CA has signed the server's certificate, or it has expired";
  }
  if (says("not in peer certificate")) {
    return "the server's certificate is for another name; give that as the server name";
  }
  if (!std::ranges::any_of(kHangUps, says)) return "";
  return uses_tls
             ? "the server hung up; it may want a client certificate from its CA, or not speak TLS"
             : "the server hung up; it may want TLS";
}

}  // namespace

absl::StatusOr<Endpoint> Endpoint::Of(absl::string_view address, const ClientOptions& options) {
  Endpoint endpoint;
  ASSIGN_OR_RETURN(endpoint.members, MembersOf(address));
  ASSIGN_OR_RETURN(endpoint.token, BearerToken::Of(options));
  if (options.tls) {
    ASSIGN_OR_RETURN(endpoint.tls, ClientPems::Read(*options.tls));
    endpoint.server_name = options.tls->server_name;
  } else if (endpoint.token && !options.cleartext_token) {
    const auto remote = std::ranges::find_if_not(endpoint.members, IsLocal);
    if (remote != endpoint.members.end()) {
      return Error(reason::kInvalidField, "the token would travel to ", Quoted(*remote),
                   " in the clear; use TLS, or allow a cleartext token");
    }
  }
  return endpoint;
}

absl::Status Endpoint::Explain(absl::string_view address, const absl::Status& failure) const {
  if (!ReasonOf(failure).empty()) return failure;
  const absl::string_view cause = LikelyCause(failure.message(), tls.has_value());
  if (!cause.empty()) {
    return absl::UnavailableError(absl::StrCat("cannot connect to ", Quoted(address), ": ", cause));
  }
  const std::string prefix =
      absl::StrCat("no Sparsewire server answers at ", Quoted(address), ": ");
  if (absl::IsDeadlineExceeded(failure) || absl::IsUnimplemented(failure)) {
    return absl::UnavailableError(absl::StrCat(prefix, failure.message()));
  }
  return Prefixed(prefix, failure);
}

}  // namespace sparsewire
