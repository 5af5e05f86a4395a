// The commands that show and change what a server holds. Each is an overload of Run.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "core/canonical.h"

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
  Outline outline;
};

absl::StatusOr<PinnedMatrix> Pin(const Client& client, const std::string& reference);

// Passes if both kinds of label are set. Without them, a label could be taken for a position.
absl::Status CheckKnowsLabels(const PinnedMatrix& pinned);

// What a command that makes a version reports.
struct Stored {
  NameInfo name;
  VersionInfo version;
  // A version does not keep these, so the user must be told.
  std::optional<std::array<int64_t, 4>> filter_shape;  // K, R, S and C: its own, or what made it.
  std::optional<std::array<int64_t, 4>> images_shape;  // N, H, W and C.
  int64_t nodes_without_edges = 0;  // Of an edge list whose nodes were read as positions.
};

// `pinned` is what a write has returned, and the receipt has its generation.
absl::StatusOr<Stored> Receipt(const Matrix& pinned);

// What is printed for a value that only a later release knows.
inline constexpr const char* kUnknown = "unknown";

template <typename Enum>
const char* NameOrUnknown(const std::optional<Enum>& value) {
  return value ? NameOf(*value) : kUnknown;
}

// Whether a server works out a symmetry for it.
inline bool HasSymmetry(const VersionInfo& version) {
  return !version.batch && version.rows == version.columns;
}

// The rows that a structure counts: those of every item.
inline int64_t StackedRows(const VersionInfo& version) {
  return version.rows * version.batch.value_or(1);
}

}  // namespace sparsewire::cli
