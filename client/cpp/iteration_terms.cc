#include "client/cpp/iteration_terms.h"

#include "proto/array_codec.h"
#include "proto/iteration_codec.h"

namespace sparsewire {

absl::StatusOr<SolveTerms> SolveTerms::Of(const LinearSystem& system) {
  RETURN_IF_ERROR(CheckSettings(system.settings));
  SolveTerms terms = {.op = system.op,
                      .settings = system.settings,
                      .accept_unconverged = system.accept_unconverged};
  ASSIGN_OR_RETURN(terms.a, UnlabelledSourceOf("a", system.a));
  ASSIGN_OR_RETURN(terms.b, DenseSourceOf("b", system.b));
  if (system.x0) {
    ASSIGN_OR_RETURN(terms.x0, DenseSourceOf("x0", *system.x0));
  }
  return terms;
}

absl::StatusOr<WalkTerms> WalkTerms::Of(const RandomWalk& walk) {
  RETURN_IF_ERROR(CheckSettings(walk.settings));
  WalkTerms terms = {.op = walk.op,
                     .settings = walk.settings,
                     .accept_unconverged = walk.accept_unconverged,
                     .skip_unknown = walk.skip_unknown,
                     .omit_labels = walk.omit_labels};
  ASSIGN_OR_RETURN(terms.a, SourceOf("a", walk.a));
  if (walk.seeds) {
    ASSIGN_OR_RETURN(terms.seeds, RowsSourceOf("seeds", *walk.seeds, DType::kF64));
  }
  return terms;
}

std::vector<Source*> SolveTerms::sources() { return SourcesOf({&a, &b}, {&x0}); }

std::vector<Source*> WalkTerms::sources() { return SourcesOf({&a}, {&seeds}); }

absl::StatusOr<absl::Cord> SolveTerms::Request(int64_t limit,
                                               const v1::Destination* store_as) const {
  v1::SolveRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  RETURN_IF_ERROR(operands.Write("b", b, request.mutable_b()));
  if (x0) RETURN_IF_ERROR(operands.Write("x0", *x0, request.mutable_x0()));
  request.set_op(EncodeOp(op));
  *request.mutable_settings() = EncodeSettings(settings);
  request.set_store_unconverged(store_as != nullptr && accept_unconverged);
  return operands.Finish(request, store_as);
}

absl::StatusOr<absl::Cord> WalkTerms::Request(int64_t limit,
                                              const v1::Destination* store_as) const {
  v1::PageRankRequest request;
  OperandWriter operands(limit);
  RETURN_IF_ERROR(operands.Write("a", a, request.mutable_a()));
  if (seeds) RETURN_IF_ERROR(operands.Write("seeds", *seeds, request.mutable_seeds()));
  request.set_op(EncodeOp(op));
  *request.mutable_settings() = EncodeSettings(settings);
  request.set_store_unconverged(store_as != nullptr && accept_unconverged);
  request.set_skip_unknown(skip_unknown);
  request.set_omit_labels(omit_labels);
  return operands.Finish(request, store_as);
}

}  // namespace sparsewire
