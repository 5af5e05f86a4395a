// A user of the C++ SDK of 0.1.0, which must build and pass with every later release.
// Takes the address of an empty server that has no TLS and asks for no token.

#include <sparsewire/client.h>
#include <sparsewire/process_settings.h>

#include <iostream>
#include <string>

#include "checks.h"

namespace {

absl::Status Run(const std::string& address) {
  SPARSEWIRE_ASSIGN_OR_RETURN(const sparsewire::Client client,
                              sparsewire::Client::Connect(address));
  SPARSEWIRE_RETURN_IF_ERROR(client.Info().status());
  release::CheckConnections(address);
  release::CheckCatalog(client);
  release::CheckArrays(client);
  release::CheckProducts(client);
  release::CheckAnswers(client);
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  sparsewire::TuneProcessForCalls();
  release::Check(argc == 2, "to find the address of a server");
  release::Must(Run(argv[1]));
  std::cout << "The SDK keeps the promises of 0.1.0\n";
}
