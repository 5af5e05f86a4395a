#include "server/catalog/catalog.h"

#include "server/store/directory_store.h"
#include "tests/support/matrices.h"
#include "tests/support/scratch_directory.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {
namespace {

TEST(Catalog, ServesWhatWasPutAfterReopening) {
  const ScratchDirectory directory;
  const Rows rows = {{1, 0, 2}, {0, 0, 3}};
  Catalog first(Must(OpenDirectoryStore(directory.path())), {});
  const Catalog::PutResult put = Must(first.Put("web", Sparse(rows), {}));
  EXPECT_EQ(first.Find({"web"}), put.matrix);
  Catalog second(Must(OpenDirectoryStore(directory.path())), {});
  EXPECT_EQ(ToRows(Must(second.Open({"web"}))->csr), rows);
  EXPECT_EQ(Must(second.Describe({"web"})).version, put.version);
  EXPECT_EQ(Must(second.List("", "", 0)).records.size(), 1);
  EXPECT_OK(second.Collect());
  EXPECT_OK(second.Delete("web", 1));
  EXPECT_THAT(second.Open({"web"}), Fails(reason::kNameNotFound, "web"));
}

}  // namespace
}  // namespace sparsewire
