#include "tests/e2e/certificates.h"

#include <stdexcept>
#include <utility>

namespace sparsewire {

Certificates::Certificates() {
  const char* const script = R"(
    make() {
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -subj "/CN=$1" -keyout "$1.key" -out "$1.crt" "${@:2}"
    }
    signed=(-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE)
    cd "$0"
    make ca
    make other
    make client "${signed[@]}"
    make server "${signed[@]}" -addext subjectAltName=IP:127.0.0.1,DNS:localhost,DNS:sparsewire.test
  )";
  const Outcome outcome = Process("/bin/bash", {"-ec", script, directory_.path()}).Wait();
  if (outcome.exit_code != 0) throw std::runtime_error("no certificates: " + outcome.err);
}

Flags Certificates::WithTls(Flags flags) const {
  flags.insert({{"--tls-cert", cert("server")}, {"--tls-key", key("server")}});
  return flags;
}

Flags Certificates::WithMutualTls(Flags flags) const {
  flags.emplace("--tls-client-ca", cert("ca"));
  return WithTls(std::move(flags));
}

ClientTls Certificates::Tls(const std::string& holder) const {
  if (holder.empty()) return {.ca_file = cert("ca")};
  return {.ca_file = cert("ca"), .cert_file = cert(holder), .key_file = key(holder)};
}

}  // namespace sparsewire
