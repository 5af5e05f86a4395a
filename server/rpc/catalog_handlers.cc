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
  if (description.loaded == nullptr) return response;
  for (const Planner* planner : description.loaded->planners()) {
    response.set_resident_bytes(response.resident_bytes() + planner->resident_bytes());
    for (const Planner::Choice& choice : planner->serving()) {
      v1::PlanInfo& plan = *response.add_plans();
      plan.set_op(EncodeOp(choice.op));
      plan.set_kernel(choice.kernel->name);
      plan.set_bytes(choice.plan->bytes());
    }
  }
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
