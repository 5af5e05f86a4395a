#pragma once

#include <memory>
#include <string>
#include <utility>

#include "server/catalog/catalog.h"
#include "server/store/directory_store.h"
#include "server/store/version_file.h"
#include "tests/server/store/intercepted_store.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

// The matrix [[value]], and the value of such a matrix.
inline CanonicalCsr OneByOne(double value) { return Sparse({{value}}); }
inline double ValueOf(const absl::StatusOr<MatrixHandle>& matrix) {
  return ToRows(*Must(matrix)->array().csr())[0][0];
}

inline Reference Pin(double value) { return {"web", VersionOf(OneByOne(value))}; }

// Two catalogs on one directory, as two servers would have, with a clock that only tests move.
class CatalogFixture : public ::testing::Test {
 protected:
  static constexpr absl::Duration kGrace = absl::Minutes(10);

  std::unique_ptr<Store> OpenStore() { return Must(OpenDirectoryStore(directory_.path())); }

  Catalog Start(std::unique_ptr<Store> store) {
    return {std::move(store), {.clock = [this] { return now_; }}};
  }

  Catalog::PutResult Put(double value, const Catalog::PutOptions& options = {}) {
    return Must(catalog_.Put("web", OneByOne(value), options));
  }

  size_t DataFiles() { return Must(OpenStore()->ListData()).size(); }

  const ScratchDirectory directory_;
  const Reference web_{"web"};
  absl::Time now_ = absl::UnixEpoch();
  InterceptedStore* const store_ = new InterceptedStore(OpenStore());  // Owned by `catalog_`.
  Catalog catalog_ = Start(std::unique_ptr<Store>(store_));
  Catalog other_ = Start(OpenStore());
};

}  // namespace sparsewire
