#include "server/rpc/grpc_server.h"

#include <gtest/gtest.h>

#include "core/sizes.h"

namespace sparsewire {
namespace {

TEST(GrpcServer, DoesNotStartWithoutARouteForEachRpcAndNamesTheFirstMissing) {
  Metrics metrics;
  const auto server = GrpcServer::Start({"127.0.0.1:0", kMiB, {}}, {{"Put", {}}}, metrics);
  EXPECT_EQ(server.status().message(),
            "service.proto declares the RPC Get, but server/rpc/routes.cc has no route for it");
}

}  // namespace
}  // namespace sparsewire
