#include <sparsewire/client.h>
#include <sparsewire/eigen.h>
#include <sparsewire/local.h>
#include <sparsewire/process_settings.h>

#include "core/error.h"

#if __has_include("core/array.h") || __has_include("client/cpp/client.h")
#error "Sparsewire's tree is on the include path"
#endif

namespace neighbour {

Error PutOnes(const std::string& address) {
  sparsewire::TuneProcessForCalls();
  const absl::StatusOr<sparsewire::Client> client = sparsewire::Client::Connect(address);
  const Eigen::Matrix2d ones = Eigen::Matrix2d::Ones();
  return {.happened = !client.ok() || !client->Put("ones", sparsewire::ArrayOf(ones)).ok()};
}

}  // namespace neighbour
