#include "server/access/gatekeeper.h"

#include <spdlog/spdlog.h>

#include <fstream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/error.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kScheme = "Bearer ";
constexpr uintmax_t kLargestFile = uintmax_t{4} << 20;

absl::StatusOr<std::string> Read(const std::filesystem::path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "it cannot be read");
  if (size > kLargestFile) return Error(reason::kTooLarge, "it has over ", kLargestFile, " bytes");
  const std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "it cannot be read");
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> Gatekeeper::Open(const std::filesystem::path& tokens) {
  std::unique_ptr<Gatekeeper> gatekeeper(new Gatekeeper(tokens));
  if (!tokens.empty()) RETURN_IF_ERROR(gatekeeper->TakeUp(Read(tokens)));
  return gatekeeper;
}

absl::StatusOr<std::shared_ptr<const Grant>> Gatekeeper::Identify(
    const Credentials& credentials) const {
  if (file_.empty()) {
    if (credentials.certified.empty()) return anyone_;
    return std::make_shared<const Grant>(Grant{std::string(credentials.certified)});
  }
  if (!absl::StartsWithIgnoreCase(credentials.authorization, kScheme)) {
    return Error(reason::kInvalidCredentials,
                 "this server needs a token, sent as \"authorization: Bearer TOKEN\"");
  }
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Tokens> tokens = tokens_;
  lock.unlock();
  std::shared_ptr<const Grant> grant =
      tokens->Find(absl::StripAsciiWhitespace(credentials.authorization.substr(kScheme.size())));
  if (!grant) return Error(reason::kInvalidCredentials, "this server does not know the token");
  return grant;
}

void Gatekeeper::Reload() {
  if (file_.empty()) return;
  const absl::StatusOr<std::string> text = Read(file_);
  if (text != std::exchange(last_seen_, text) || text == last_taken_up_) return;
  if (const absl::Status status = TakeUp(text); !status.ok()) {
    spdlog::error("{}; the tokens stay as they were", std::string(status.message()));
  } else {
    spdlog::info("the tokens file has changed, and now has {} tokens", tokens_->size());
  }
}

absl::Status Gatekeeper::TakeUp(const absl::StatusOr<std::string>& text) {
  last_taken_up_ = text;
  absl::StatusOr<Tokens> tokens = text.ok() ? Tokens::Parse(*text) : text.status();
  // The path is not quoted, in case a token was given in its place.
  RETURN_IF_ERROR(Prefixed("the file of --tokens: ", tokens.status()));
  const std::lock_guard lock(mutex_);
  tokens_ = std::make_shared<Tokens>(*std::move(tokens));
  return absl::OkStatus();
}

}  // namespace sparsewire
