#include "client/cpp/pinning.h"

#include "client/cpp/outlines.h"

namespace sparsewire {

absl::StatusOr<Outline> PinSource(Session& session, Source& source, absl::Time deadline) {
  auto* reference = std::get_if<Reference>(&source);
  if (reference == nullptr) return Outline::Of(std::get<Array>(source));
  v1::DescribeRequest request;
  request.set_name(reference->ToString());
  ASSIGN_OR_RETURN(const auto response, session.Call<v1::DescribeResponse>(
                                            "Describe", request, deadline, {reference->name}));
  ASSIGN_OR_RETURN(const Description description, Decode(response));
  const VersionInfo& found = description.version;
  // Describe falls back on a staged version, which a name must not serve.
  if (!description.name.current.empty()) reference->version = found.version;
  return OutlineOf(reference->name, found);
}

}  // namespace sparsewire
