#include "client/cli/catalog_commands.h"

#include "client/cpp/outlines.h"

namespace sparsewire::cli {

absl::StatusOr<Listing> Run(const Client& client, const ListArguments& arguments) {
  return client.List(arguments.prefix);
}

absl::StatusOr<Description> Run(const Client& client, const DescribeArguments& arguments) {
  ASSIGN_OR_RETURN(const Matrix matrix, client.Open(arguments.reference));
  return matrix.Describe({.picture_size = arguments.brief ? 0 : kSmallPicture});
}

absl::StatusOr<NameInfo> Run(const Client& client, const PromoteArguments& arguments) {
  return client.Promote(arguments.reference, arguments.options);
}

absl::StatusOr<Removed> Run(const Client& client, const RemoveArguments& arguments) {
  RETURN_IF_ERROR(client.Delete(arguments.name, arguments.options));
  return Removed{arguments.name};
}

absl::StatusOr<ServerInfo> Run(const Client& client, const InfoArguments& /*arguments*/) {
  return client.Info();
}

absl::StatusOr<PinnedMatrix> Pin(const Client& client, const std::string& reference) {
  ASSIGN_OR_RETURN(const Matrix opened, client.Open(reference));
  ASSIGN_OR_RETURN(const Matrix matrix, opened.Pin());
  ASSIGN_OR_RETURN(const Description description, matrix.Describe());
  ASSIGN_OR_RETURN(const Outline outline, OutlineOf(matrix.name(), description.version));
  return PinnedMatrix{matrix, description.version, outline};
}

absl::Status CheckKnowsLabels(const PinnedMatrix& pinned) {
  if (pinned.version.row_labels && pinned.version.column_labels) return absl::OkStatus();
  return Error(reason::kBadReply, Quoted(pinned.matrix.name()),
               " has a kind of label that only a later client knows");
}

absl::StatusOr<Stored> Receipt(const Matrix& pinned) {
  ASSIGN_OR_RETURN(Description description, pinned.Describe());
  // Another write may have come since.
  description.name.generation = pinned.generation().value_or(description.name.generation);
  return Stored{description.name, description.version};
}

}  // namespace sparsewire::cli
