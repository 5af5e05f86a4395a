#include "tests/e2e/server.h"

#include <curl/curl.h>

#include <csignal>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

// Stops the shared server while a failure can still be reported.
class SharedServer : public testing::Environment {
 public:
  Server& Get() { return server_ ? *server_ : server_.emplace(); }
  void TearDown() override { server_.reset(); }

 private:
  std::optional<Server> server_;
};

auto* const kSharedServer =
    static_cast<SharedServer*>(testing::AddGlobalTestEnvironment(new SharedServer));

size_t AppendTo(char* bytes, size_t /*one*/, size_t count, void* text) {
  static_cast<std::string*>(text)->append(bytes, count);
  return count;
}

}  // namespace

std::vector<std::string> ServerArguments(const std::filesystem::path& store, Flags flags) {
  const char* backend = std::getenv("SPARSEWIRE_TEST_BACKEND");
  flags.insert({{"--listen", "127.0.0.1:0"},
                {"--http", "127.0.0.1:0"},
                {"--store", store},
                {"--backend", backend != nullptr ? backend : "auto"}});
  std::vector<std::string> arguments;
  for (const auto& [flag, value] : flags) {
    arguments.push_back(flag);
    if (!value.empty()) arguments.push_back(value);
  }
  return arguments;
}

Server::Server(Flags flags, Launch launch) : flags_(std::move(flags)), launch_(std::move(launch)) {
  Start();
}

Server::~Server() {
  if (!process_->running()) return;
  const Outcome outcome = Stop(SIGTERM);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

void Server::Start() {
  process_.emplace(launch_.program, ServerArguments(store_.path(), flags_), launch_.environment);
  const std::string line = process_->ReadLine();
  absl::string_view rest = line;
  if (!absl::ConsumePrefix(&rest, "ready ")) {
    throw std::runtime_error("the server did not start: " + line + Stop(SIGKILL).err);
  }
  Flags fields;
  for (absl::string_view field : absl::StrSplit(rest, ' ')) {
    fields.insert(std::pair<std::string, std::string>(absl::StrSplit(field, '=')));
  }
  address_ = fields.at("grpc");
  http_address_ = fields.at("http");
  backend_ = fields.at("backend");
}

Client Server::Connect(const ClientOptions& options) const {
  return Must(Client::Connect(address_, options));
}

HttpReply Server::Fetch(const std::string& path) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  HttpReply reply;
  curl_easy_setopt(curl.get(), CURLOPT_URL, absl::StrCat("http://", http_address_, path).c_str());
  curl_easy_setopt(curl.get(), CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, AppendTo);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &reply.body);
  if (const CURLcode failure = curl_easy_perform(curl.get()); failure != CURLE_OK) {
    throw std::runtime_error(path + ": " + curl_easy_strerror(failure));
  }
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.code);
  return reply;
}

std::optional<double> Server::Metric(const std::string& series) const {
  const std::string page = Fetch("/metrics").body;
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (absl::ConsumePrefix(&line, series + " ")) return std::stod(std::string(line));
  }
  return std::nullopt;
}

Server& ServerTest::server() { return kSharedServer->Get(); }

void ServerTest::TearDown() {
  for (const NameInfo& name : Must(client_.List())) EXPECT_OK(client_.Delete(name.name));
}

bool Eventually(absl::FunctionRef<bool()> holds) {
  const absl::Time give_up = absl::Now() + absl::Minutes(1);
  while (!holds()) {
    if (absl::Now() > give_up) return false;
  }
  return true;
}

}  // namespace sparsewire
