#include <algorithm>
#include <set>
#include <vector>

#include "core/error.h"
#include "proto/array_codec.h"
#include "proto/enum_codec.h"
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
  plan.set_deterministic(!standing.widths && !standing.convolution);
  plan.set_convolution(standing.convolution);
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

int64_t BytesToDescribe(const Canonical& array, int64_t picture_size) {
  const Outline& outline = array.outline();
  const int64_t side = std::clamp<int64_t>(picture_size, 0, kLargestPicture);
  const int64_t rows = outline.items() * outline.rows();
  const int64_t counts = rows + std::min(side, rows) * std::min(side, outline.columns());
  return SaturatingSum(
      SaturatingProduct(counts, sizeof(int32_t)),
      outline.format == Format::kCsr ? 0 : CanonicalCsr::BytesToBuild(array.parts()));
}

// A page has the names of one of the caller's prefixes, so it may be short, or empty if it is last.
absl::StatusOr<Catalog::Page> ListWithin(Catalog& catalog, const std::vector<std::string>& prefixes,
                                         const v1::ListRequest& request) {
  for (const std::string& prefix : prefixes) {
    ASSIGN_OR_RETURN(Catalog::Page page,
                     catalog.List(prefix, request.page_token(), request.page_size()));
    if (page.records.empty()) continue;
    if (prefix != prefixes.back()) page.next_token = page.records.back().name;
    return page;
  }
  return Catalog::Page();
}

constexpr EnumPairs<Role, v1::Role> kRolePairs = {
    {Role::kRead, v1::ROLE_READ}, {Role::kWrite, v1::ROLE_WRITE}, {Role::kAdmin, v1::ROLE_ADMIN}};

v1::Access EncodeAccess(const Grant& grant) {
  v1::Access access;
  access.set_principal(grant.principal);
  access.set_role(EncodeEnum(kRolePairs, grant.role));
  for (const std::string& prefix : grant.prefixes) access.add_prefixes(prefix);
  return access;
}

}  // namespace

absl::StatusOr<v1::DescribeResponse> HandleDescribe(const Context& context, Call& call,
                                                    const v1::DescribeRequest& request) {
  ASSIGN_OR_RETURN(const Reference reference, call.ToRead(request.name()));
  ASSIGN_OR_RETURN(const Catalog::Description description, context.catalog.Describe(reference));
  v1::DescribeResponse response;
  *response.mutable_name() = EncodeName(description.record);
  *response.mutable_version() = EncodeVersion(description.version);
  if (request.picture_size() != 0) {
    // Pinned, so that it is the version described even if the name has moved since.
    ASSIGN_OR_RETURN(const MatrixHandle matrix,
                     context.catalog.Open({reference.name, description.version.version}));
    RETURN_IF_ERROR(call.Admit(BytesToDescribe(matrix->array(), request.picture_size())));
    ASSIGN_OR_RETURN(const Structure structure,
                     StructureOf(matrix->array(), request.picture_size()));
    *response.mutable_structure() = EncodeStructure(structure);
  }
  if (description.loaded != nullptr) AddPlans(*description.loaded, response);
  return response;
}

absl::StatusOr<v1::ListResponse> HandleList(const Context& context, Call& call,
                                            const v1::ListRequest& request) {
  ASSIGN_OR_RETURN(const std::vector<std::string> prefixes, call.grant().Narrow(request.prefix()));
  ASSIGN_OR_RETURN(const Catalog::Page page, ListWithin(context.catalog, prefixes, request));
  v1::ListResponse response;
  for (const Record& record : page.records) *response.add_names() = EncodeName(record);
  response.set_next_page_token(page.next_token);
  return response;
}

absl::StatusOr<v1::DeleteResponse> HandleDelete(const Context& context, Call& call,
                                                const v1::DeleteRequest& request) {
  RETURN_IF_ERROR(call.ToWrite(request.name()));
  if (!IsTemporary(request.name())) RETURN_IF_ERROR(call.grant().CheckRole(Role::kAdmin, "Delete"));
  RETURN_IF_ERROR(context.catalog.Delete(request.name(), IfGeneration(request)));
  return v1::DeleteResponse();
}

absl::StatusOr<v1::PromoteResponse> HandlePromote(const Context& context, Call& call,
                                                  const v1::PromoteRequest& request) {
  ASSIGN_OR_RETURN(const Reference reference, call.ToRead(request.name()));
  RETURN_IF_ERROR(call.ToWrite(reference.name));
  ASSIGN_OR_RETURN(const Record record, context.catalog.Promote(reference, IfGeneration(request)));
  v1::PromoteResponse response;
  *response.mutable_name() = EncodeName(record);
  return response;
}

absl::StatusOr<v1::InfoResponse> HandleInfo(const Context& context, const StatedLimits& stated,
                                            Call& call, const v1::InfoRequest& /*request*/) {
  v1::InfoResponse response;
  response.set_release(SPARSEWIRE_RELEASE);
  response.set_backend(context.backend.name());
  response.set_device(context.backend.device());
  v1::Limits& limits = *response.mutable_limits();
  limits.set_max_message_bytes(context.max_message_bytes);
  limits.set_max_admitted_bytes(stated.admitted.bytes);
  limits.set_max_extent(kMaxExtent);
  limits.set_max_items(kMaxItems);
  limits.set_max_batch(context.max_batch);
  limits.set_max_calls(stated.admitted.calls);
  limits.set_max_streams(stated.max_streams);
  limits.set_idle_seconds(absl::ToDoubleSeconds(stated.idle_timeout));
  limits.set_max_names(stated.max_names);
  limits.set_max_stored_bytes(stated.max_stored_bytes);
  limits.set_cache_bytes(stated.cache_bytes);
  limits.set_resident_bytes(context.backend.budgets().resident.limit());
  limits.set_workspace_bytes(context.backend.budgets().workspace.limit());
  *response.mutable_access() = EncodeAccess(call.grant());
  return response;
}

}  // namespace sparsewire
