// The commands that show and change what a server holds. Each is an overload of Run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace sparsewire::cli {

struct ListArguments {
  std::string prefix;
};

using Listing = std::vector<NameInfo>;

absl::StatusOr<Listing> Run(const Client& client, const ListArguments& arguments);

// The cells on the longer side of the picture in a description.
inline constexpr int kSmallPicture = 40;

struct DescribeArguments {
  std::string reference;
  bool brief = false;  // Leaves out the structure, for which the server reads the whole matrix.
};

absl::StatusOr<Description> Run(const Client& client, const DescribeArguments& arguments);

struct PromoteArguments {
  std::string reference;
  WriteOptions options;
};

absl::StatusOr<NameInfo> Run(const Client& client, const PromoteArguments& arguments);

struct RemoveArguments {
  std::string name;
  WriteOptions options;
};

struct Removed {
  std::string name;
};

absl::StatusOr<Removed> Run(const Client& client, const RemoveArguments& arguments);

struct InfoArguments {};

absl::StatusOr<ServerInfo> Run(const Client& client, const InfoArguments& arguments);

// A matrix held at one version, so that what is known of it stays true.
struct PinnedMatrix {
  Matrix matrix;
  VersionInfo version;
};

absl::StatusOr<PinnedMatrix> Pin(const Client& client, const std::string& reference);

// What a command that makes a version reports.
struct Stored {
  NameInfo name;
  VersionInfo version;
  // A version does not keep these, so the user must be told.
  std::optional<std::array<int64_t, 4>> filter_shape;  // K, R, S and C: its own, or what made it.
  std::optional<std::array<int64_t, 4>> images_shape;  // N, H, W and C.
  int64_t nodes_without_edges = 0;  // Of an edge list whose nodes were read as positions.
};

absl::StatusOr<Stored> Receipt(const Matrix& pinned);

// The rows that a structure counts: those of every item.
inline int64_t StackedRows(const VersionInfo& version) {
  return version.rows * version.batch.value_or(1);
}

}  // namespace sparsewire::cli
