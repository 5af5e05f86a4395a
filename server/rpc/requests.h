// From the request of a computing call to what its operation takes. Names are checked against what
// the caller may read, and so are the counts of steps and of extents. All else is the operation's
// to check.
#pragma once

#include "absl/status/statusor.h"
#include "server/ops/conv2d/conv2d.h"
#include "server/ops/iteration/pagerank.h"
#include "server/ops/iteration/solve.h"
#include "server/ops/product/chain.h"
#include "server/ops/product/elementwise.h"
#include "server/ops/product/multiply.h"
#include "server/ops/top_k/top_k.h"
#include "server/rpc/messages.h"
#include "sparsewire/v1/conv2d.pb.h"
#include "sparsewire/v1/iteration.pb.h"
#include "sparsewire/v1/top_k.pb.h"

namespace sparsewire {

absl::StatusOr<MultiplyInputs> Decode(const v1::MultiplyRequest& request, const Sources& sources);
absl::StatusOr<ElementwiseInputs> Decode(const v1::ElementwiseRequest& request,
                                         const Sources& sources);
absl::StatusOr<ChainInputs> Decode(const v1::ChainRequest& request, const Sources& sources);
absl::StatusOr<Conv2dInputs> Decode(const v1::Conv2dRequest& request, const Sources& sources);
absl::StatusOr<TopKInputs> Decode(const v1::TopKRequest& request, const Sources& sources);
absl::StatusOr<SolveInputs> Decode(const v1::SolveRequest& request, const Sources& sources);
absl::StatusOr<PageRankInputs> Decode(const v1::PageRankRequest& request, const Sources& sources);

}  // namespace sparsewire
