#include "client/cpp/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

constexpr size_t kLargestFile = kMiB;
constexpr size_t kLongestToken = 4096;  // gRPC takes 8 KiB of headers.
constexpr absl::Duration kFreshFor = absl::Seconds(1);

// The file may be a pipe, which keeps a secret off the disk.
absl::StatusOr<std::string> ReadText(absl::string_view what, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char c = 0; text.size() < kLargestFile && file.get(c);) text.push_back(c);
  if (!file.is_open() || file.bad()) {
    return Error(reason::kInvalidFile, "cannot read ", what, ": ", std::strerror(errno));
  }
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

absl::StatusOr<std::string> HeaderOf(absl::string_view what, absl::string_view text) {
  const absl::string_view token = absl::StripAsciiWhitespace(text);
  const auto refusal = [&](const auto&... fault) {
    return Error(reason::kInvalidField, what, " ", fault...);
  };
  if (token.empty()) return refusal("is empty");
  if (!std::ranges::all_of(
          token, [](char c) { return absl::ascii_isgraph(c) || absl::ascii_isspace(c); })) {
    return refusal("has a character that is not printable ASCII, as text in UTF-16 does");
  }
  if (std::ranges::any_of(token, absl::ascii_isspace)) {
    return refusal("has a space or a second line, but must stand alone");
  }
  if (token.size() > kLongestToken) return refusal("has more than ", kLongestToken, " characters");
  return absl::StrCat("Bearer ", token);
}

absl::StatusOr<std::string> HeaderFromFile(const std::string& path) {
  // A path that leads nowhere may be the token itself.
  ASSIGN_OR_RETURN(const std::string text, ReadText("the token file", path));
  return HeaderOf("the token in " + Quoted(path), text);
}

// A file's text, and the first certificate or key in it.
template <typename T>
struct Pem {
  std::string text;
  std::unique_ptr<T, void (*)(T*)> first;
};

template <typename T>
absl::StatusOr<Pem<T>> ReadPem(absl::string_view role, const std::string& path,
                               T* (*parse)(BIO*, T**, pem_password_cb*, void*), void (*free)(T*),
                               absl::string_view wanted) {
  if (absl::StrContains(path, "-----BEGIN")) {
    return Error(reason::kInvalidField, "the ", role, " is given as PEM text, but must be a path");
  }
  const std::string what = absl::StrCat("the ", role, " ", Quoted(path));
  ASSIGN_OR_RETURN(const std::string text, ReadText(what, path));
  const std::unique_ptr<BIO, int (*)(BIO*)> source(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  // Without a passphrase, OpenSSL would ask the terminal for one.
  Pem<T> pem = {text, {parse(source.get(), nullptr, nullptr, std::string().data()), free}};
  if (!pem.first) return Error(reason::kInvalidFile, what, " holds no ", wanted);
  return pem;
}

absl::StatusOr<Pem<X509>> ReadCertificate(absl::string_view role, const std::string& path) {
  return ReadPem(role, path, PEM_read_bio_X509, X509_free, "valid PEM certificate");
}

}  // namespace

absl::StatusOr<ClientPems> ClientPems::Read(const ClientTls& tls) {
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    return Error(reason::kInvalidField, "a client certificate and its key must be given together");
  }
  // This thread's next use of TLS would take what is left in OpenSSL's queue for its own failure.
  const absl::Cleanup clear_errors = [] { ERR_clear_error(); };
  ClientPems pems;
  if (!tls.ca_file.empty()) {
    ASSIGN_OR_RETURN(const Pem<X509> roots, ReadCertificate("CA file", tls.ca_file));
    pems.roots = roots.text;
  }
  if (tls.cert_file.empty()) return pems;
  ASSIGN_OR_RETURN(const Pem<X509> mine, ReadCertificate("certificate file", tls.cert_file));
  ASSIGN_OR_RETURN(const Pem<EVP_PKEY> key,
                   ReadPem("key file", tls.key_file, PEM_read_bio_PrivateKey, EVP_PKEY_free,
                           "PEM private key, or one with a passphrase"));
  if (X509_check_private_key(mine.first.get(), key.first.get()) != 1) {
    return Error(reason::kInvalidFile, "the key file ", Quoted(tls.key_file),
                 " does not match the certificate in ", Quoted(tls.cert_file));
  }
  return ClientPems{pems.roots, mine.text, key.text};
}

absl::StatusOr<std::shared_ptr<BearerToken>> BearerToken::Of(const ClientOptions& options) {
  const std::string& file = options.token_file;
  if (options.token.empty() && file.empty()) return nullptr;
  if (!options.token.empty() && !file.empty()) {
    return Error(reason::kInvalidField, "give a token or a token file, not both");
  }
  std::shared_ptr<BearerToken> token(new BearerToken);
  ASSIGN_OR_RETURN(token->header_,
                   file.empty() ? HeaderOf("the token", options.token) : HeaderFromFile(file));
  token->read_at_ = absl::Now();
  // A pipe can be read only once.
  if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
    token->file_ = std::filesystem::absolute(file, ignored);
  }
  return token;
}

std::string BearerToken::Header() {
  if (file_.empty()) return header_;
  const absl::Time now = absl::Now();
  const std::lock_guard lock(mutex_);
  if (absl::AbsDuration(now - read_at_) > kFreshFor) {
    header_ = HeaderFromFile(file_).value_or(header_);
    read_at_ = now;
  }
  return header_;
}

void BearerToken::Expire() {
  const std::lock_guard lock(mutex_);
  read_at_ = absl::InfinitePast();
}

}  // namespace sparsewire
