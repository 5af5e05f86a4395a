#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/e2e/server.h"
#include "tests/serving/orders.h"
#include "tests/serving/peer.h"

namespace sparsewire {

inline const std::string kObedient = SparseColumn(orders::kRows);

// The test's end of orders.h.
class Orders {
 public:
  Launch launch() const {
    return {"sparsewire-faulty-server",
            {absl::StrCat(orders::kVariable, "=", directory_.path().string())}};
  }

  void Give(const char* order) const {
    std::filesystem::create_directory(directory_.path() / order);
  }

  // At one stroke, so that no product can slip in between. It need not have been given.
  void Lift(const char* order) const {
    if (!std::filesystem::exists(directory_.path() / order)) return;
    std::filesystem::rename(directory_.path() / order,
                            directory_.path() / absl::StrCat(order, "-lifted"));
  }

  bool Hold(size_t products) const {
    return Eventually([&] { return Held().size() == products; });
  }

  // Those that come next are held in their turn.
  void LetTheHeldPass() const {
    for (const std::filesystem::path& product : Held()) std::filesystem::remove(product);
  }

 private:
  std::vector<std::filesystem::path> Held() const {
    return {std::filesystem::directory_iterator(directory_.path() / orders::kHold), {}};
  }

  ScratchDirectory directory_;
};

}  // namespace sparsewire
