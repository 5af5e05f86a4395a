#include "client/cli/catalog_commands.h"

#include "client/cli/non_zeros.h"
#include "core/dense.h"
#include "core/io/array_file.h"
#include "core/name.h"

namespace sparsewire::cli {

absl::StatusOr<Stored> Run(const Client& client, const PutArguments& arguments) {
  RETURN_IF_ERROR(CheckName(arguments.name));
  ASSIGN_OR_RETURN(Array array, ReadArray(arguments.file, arguments.dtype));
  if (array.format == Format::kDense) {
    ASSIGN_OR_RETURN(const Dense dense, Dense::From(array));
    array = NonZerosOf(dense.view());
  }
  ASSIGN_OR_RETURN(const Matrix matrix, client.Put(arguments.name, array, arguments.options));
  ASSIGN_OR_RETURN(const Description description, matrix.Describe());
  return Stored{description.name, description.version};
}

absl::StatusOr<Saved> Run(const Client& client, const GetArguments& arguments) {
  RETURN_IF_ERROR(CheckExtension(arguments.output, Format::kCsr));
  ASSIGN_OR_RETURN(const PinnedMatrix pinned, Pin(client, arguments.reference));
  ASSIGN_OR_RETURN(const Array array, pinned.matrix.Get());
  RETURN_IF_ERROR(WriteArray(arguments.output, array));
  return Saved{pinned.matrix.name(), pinned.version, arguments.output};
}

absl::StatusOr<Listing> Run(const Client& client, const ListArguments& arguments) {
  return client.List(arguments.prefix);
}

absl::StatusOr<Description> Run(const Client& client, const DescribeArguments& arguments) {
  ASSIGN_OR_RETURN(const Matrix matrix, client.Open(arguments.reference));
  return matrix.Describe();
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

}  // namespace sparsewire::cli
