#pragma once

#include <string>

#include "client/cpp/types.h"
#include "tests/e2e/server.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {

// New PEM files, made by the openssl program and removed with this object. The holders are "ca",
// which has signed "server" and "client", and "other", which has signed only itself. Each holder is
// its certificate's common name. The server's is for 127.0.0.1, localhost and sparsewire.test.
class Certificates {
 public:
  Certificates();

  std::string cert(const std::string& holder) const { return Path(holder + ".crt"); }
  std::string key(const std::string& holder) const { return Path(holder + ".key"); }

  // `flags`, and those that have a server speak TLS, or demand a client certificate as well.
  Flags WithTls(Flags flags = {}) const;
  Flags WithMutualTls(Flags flags = {}) const;

  // For a client that trusts "ca", and shows the certificate of `holder` if there is one.
  ClientTls Tls(const std::string& holder = "") const;

 private:
  std::string Path(const std::string& name) const { return directory_.path() / name; }

  ScratchDirectory directory_;
};

}  // namespace sparsewire
