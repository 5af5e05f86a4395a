#include "server/rpc/tls_files.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>

#include "core/error.h"

namespace sparsewire {
namespace {

// The path is left out, in case a key was given in its place.
absl::Status Unusable(const char* flag, const char* wanted) {
  const auto first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) {
    return absl::ErrnoToStatus(ERR_GET_REASON(first),
                               absl::StrCat("cannot read the file of ", flag));
  }
  return Error(reason::kInvalidFile, "the file of ", flag, " is not ", wanted, " (",
               absl::NullSafeStringView(ERR_reason_error_string(first)), ")");
}

}  // namespace

absl::Status TlsFiles::Check() const {
  if (certificate.empty()) return absl::OkStatus();
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  // OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return Unusable("--tls-cert", "a PEM certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return Unusable("--tls-key", "the certificate's key, in PEM with no passphrase");
  }
  if (!client_ca.empty() && SSL_CTX_load_verify_file(context.get(), client_ca.c_str()) != 1) {
    return Unusable("--tls-client-ca", "PEM certificates");
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
