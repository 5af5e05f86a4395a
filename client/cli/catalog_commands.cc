#include "client/cli/catalog_commands.h"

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
  return PinnedMatrix{matrix, description.version};
}

absl::StatusOr<Stored> Receipt(const Matrix& pinned) {
  ASSIGN_OR_RETURN(const Description description, pinned.Describe());
  return Stored{description.name, description.version};
}

}  // namespace sparsewire::cli
