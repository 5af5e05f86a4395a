#include "client/cli/health_command.h"

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "client/cpp/address.h"
#include "client/cpp/endpoint.h"
#include "client/cpp/transport.h"
#include "core/error.h"

namespace sparsewire::cli {
namespace {

// Asks one server, and returns why it does not serve, or nothing.
using Question = std::function<std::string()>;

constexpr const char* kNotReady = "it is starting or stopping";

// A HealthCheckResponse whose status is SERVING.
constexpr absl::string_view kServing = "\x08\x01";

Question ByGrpc(Endpoint endpoint, const std::string& member, absl::Duration timeout) {
  endpoint.members = {member};
  return [endpoint, timeout]() -> std::string {
    Transport transport(endpoint, {.retry_overload = false, .failover = false});
    const absl::StatusOr<absl::Cord> reply =
        transport.Call("/grpc.health.v1.Health/Check", {}, absl::Now() + timeout);
    if (reply.ok()) return *reply == kServing ? "" : kNotReady;
    return std::string(endpoint.Explain(endpoint.members[0], reply.status()).message());
  };
}

size_t Discard(char* /*bytes*/, size_t /*one*/, size_t count, void* /*unused*/) { return count; }

std::string AskReadyz(CURLU* url, absl::Duration timeout) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  curl_easy_setopt(curl.get(), CURLOPT_CURLU, url);
  curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, Discard);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT_MS,
                   std::clamp<int64_t>(absl::ToInt64Milliseconds(timeout), 1, INT32_MAX));
  if (const CURLcode failure = curl_easy_perform(curl.get()); failure != CURLE_OK) {
    return curl_easy_strerror(failure);
  }
  int64_t code = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &code);
  if (code == 200) return "";
  return code == 503 ? kNotReady : absl::StrCat("/readyz answers with HTTP ", code);
}

absl::StatusOr<Question> ByHttp(const std::string& member, absl::Duration timeout) {
  const size_t colon = member.rfind(':');
  std::string host = member.substr(0, colon);
  // A probe inherits the address on which its server listens.
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "[::]") host = "[::1]";
  const std::shared_ptr<CURLU> url(curl_url(), curl_url_cleanup);
  const auto set = [&](CURLUPart part, const std::string& text) {
    return !text.empty() && curl_url_set(url.get(), part, text.c_str(), 0) == CURLUE_OK;
  };
  uint32_t port = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(member.substr(colon + 1), &port) ||
      !set(CURLUPART_SCHEME, "http") || !set(CURLUPART_HOST, host) ||
      !set(CURLUPART_PORT, absl::StrCat(port)) || !set(CURLUPART_PATH, "/readyz")) {
    return Error(reason::kInvalidField, "the HTTP address ", Quoted(member), " is not HOST:PORT");
  }
  return [url, timeout] { return AskReadyz(url.get(), timeout); };
}

HealthReport AskAll(const std::vector<std::string>& members,
                    const std::vector<Question>& questions) {
  HealthReport report = {std::vector<HealthReport::Member>(members.size())};
  std::vector<std::jthread> askers;
  askers.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    askers.emplace_back([&, i] { report.members[i] = {members[i], questions[i]()}; });
  }
  askers.clear();
  return report;
}

}  // namespace

absl::StatusOr<HealthReport> Run(const std::string& server, const ClientOptions& options,
                                 const HealthArguments& arguments) {
  std::vector<Question> questions;
  if (arguments.http.empty()) {
    ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Of(server, {.tls = options.tls}));
    for (const std::string& member : endpoint.members) {
      questions.push_back(ByGrpc(endpoint, member, options.timeout));
    }
    return AskAll(endpoint.members, questions);
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> members, MembersOf(arguments.http));
  for (const std::string& member : members) {
    ASSIGN_OR_RETURN(questions.emplace_back(), ByHttp(member, options.timeout));
  }
  return AskAll(members, questions);
}

}  // namespace sparsewire::cli
