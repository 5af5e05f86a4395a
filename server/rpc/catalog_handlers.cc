#include <set>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/structure_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/messages.h"

namespace sparsewire {
namespace {

v1::NameInfo EncodeName(const Record& record) {
  v1::NameInfo info;
  info.set_name(record.name);
  info.set_generation(record.generation);
  info.set_current(record.current);
  for (const StoredVersion& version : record.versions)
    *info.add_versions() = EncodeVersion(version);
  return info;
}

void AddCandidates(const Ranking& ranking, v1::PlanInfo& plan) {
  plan.set_timed_width(ranking.width);
  std::set<const Kernel*> listed;
  for (const Timing& timing : ranking.timings) {
    if (!listed.insert(timing.kernel).second) continue;
    v1::Candidate& candidate = *plan.add_candidates();
    candidate.set_kernel(timing.kernel->name);
    candidate.set_variant(timing.variant);
    candidate.set_seconds(timing.seconds);
    candidate.set_bytes(timing.bytes);
  }
  for (const Failure& failure : ranking.failures) {
    v1::Candidate& candidate = *plan.add_candidates();
    candidate.set_kernel(failure.kernel->name);
    candidate.set_failure(failure.message);
  }
}

v1::PlanInfo EncodePlan(Op op, const Standing& standing) {
  v1::PlanInfo plan;
  plan.set_op(EncodeOp(op));
  plan.set_kernel(standing.kernel->name);
  plan.set_variant(standing.variant);
  plan.set_bytes(standing.bytes);
  plan.set_min_width(standing.widths ? standing.widths->least : 1);
  plan.set_max_width(standing.widths ? standing.widths->most : kMaxExtent);
  plan.set_deterministic(!standing.widths);
  plan.set_pending(standing.pending);
  if (standing.ranking) AddCandidates(*standing.ranking, plan);
  return plan;
}

void AddPlans(LoadedVersion& matrix, v1::DescribeResponse& response) {
  for (const Arrangement arrangement : kArrangements) {
    if (!matrix.IsArranged(arrangement)) continue;
    for (const Op op : kOps) {
      const Planner& planner = matrix.planner(arrangement, op);
      for (const Standing& each : planner.standings()) *response.add_plans() = EncodePlan(op, each);
      response.set_resident_bytes(response.resident_bytes() + planner.resident_bytes());
    }
  }
}

}  // namespace

absl::StatusOr<v1::DescribeResponse> HandleDescribe(const Context& context,
                                                    const v1::DescribeRequest& request) {
  ASSIGN_OR_RETURN(const Reference reference, Reference::Parse(request.name()));
  ASSIGN_OR_RETURN(const Catalog::Description description, context.catalog.Describe(reference));
  v1::DescribeResponse response;
  *response.mutable_name() = EncodeName(description.record);
  *response.mutable_version() = EncodeVersion(description.version);
  if (request.picture_size() != 0) {
    // Pinned, so that it is the version described even if the name has moved since.
    ASSIGN_OR_RETURN(const MatrixHandle matrix,
                     context.catalog.Open({reference.name, description.version.version}));
    ASSIGN_OR_RETURN(const Structure structure,
                     StructureOf(matrix->array(), request.picture_size()));
    *response.mutable_structure() = EncodeStructure(structure);
  }
  if (description.loaded != nullptr) AddPlans(*description.loaded, response);
  return response;
}

absl::StatusOr<v1::ListResponse> HandleList(const Context& context,
                                            const v1::ListRequest& request) {
  ASSIGN_OR_RETURN(
      const Catalog::Page page,
      context.catalog.List(request.prefix(), request.page_token(), request.page_size()));
  v1::ListResponse response;
  for (const Record& record : page.records) *response.add_names() = EncodeName(record);
  response.set_next_page_token(page.next_token);
  return response;
}

absl::StatusOr<v1::DeleteResponse> HandleDelete(const Context& context,
                                                const v1::DeleteRequest& request) {
  RETURN_IF_ERROR(context.catalog.Delete(request.name(), IfGeneration(request)));
  return v1::DeleteResponse();
}

absl::StatusOr<v1::PromoteResponse> HandlePromote(const Context& context,
                                                  const v1::PromoteRequest& request) {
  ASSIGN_OR_RETURN(const Reference reference, Reference::Parse(request.name()));
  ASSIGN_OR_RETURN(const Record record, context.catalog.Promote(reference, IfGeneration(request)));
  v1::PromoteResponse response;
  *response.mutable_name() = EncodeName(record);
  return response;
}

absl::StatusOr<v1::InfoResponse> HandleInfo(const Context& context,
                                            const v1::InfoRequest& /*request*/) {
  v1::InfoResponse response;
  response.set_release(SPARSEWIRE_RELEASE);
  response.set_backend(context.backend.name());
  response.set_device(context.backend.device());
  v1::Limits& limits = *response.mutable_limits();
  limits.set_max_message_bytes(context.max_message_bytes);
  limits.set_max_admitted_bytes(context.admission.limit());
  limits.set_max_extent(kMaxExtent);
  limits.set_max_items(kMaxBatch);
  limits.set_max_batch(context.max_batch);
  return response;
}

}  // namespace sparsewire
