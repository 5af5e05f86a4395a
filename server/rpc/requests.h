// From the request of a computing call to what its operation takes. Names are checked against what
// the caller may read, and all else is the operation's to check.
#pragma once

#include "absl/status/statusor.h"
#include "server/ops/chain.h"
#include "server/ops/conv2d.h"
#include "server/ops/elementwise.h"
#include "server/ops/multiply.h"
#include "server/ops/pagerank.h"
#include "server/ops/solve.h"
#include "server/ops/top_k.h"
#include "server/rpc/messages.h"
#include "sparsewire/v1/conv2d.pb.h"
#include "sparsewire/v1/iteration.pb.h"
#include "sparsewire/v1/top_k.pb.h"

namespace sparsewire {

absl::StatusOr<Multiplication> Decode(const v1::MultiplyRequest& request, const Sources& sources);
absl::StatusOr<Mapping> Decode(const v1::ElementwiseRequest& request, const Sources& sources);
absl::StatusOr<ProductChain> Decode(const v1::ChainRequest& request, const Sources& sources);
absl::StatusOr<ConvRequest> Decode(const v1::Conv2dRequest& request, const Sources& sources);
absl::StatusOr<TopKCall> Decode(const v1::TopKRequest& request, const Sources& sources);
absl::StatusOr<SolveCall> Decode(const v1::SolveRequest& request, const Sources& sources);
absl::StatusOr<PageRankCall> Decode(const v1::PageRankRequest& request, const Sources& sources);

}  // namespace sparsewire
