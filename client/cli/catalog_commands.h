// The commands that show and change what a server holds. Each is an overload of Run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cpp/client.h"

namespace sparsewire::cli {

struct PutArguments {
  std::string name;
  std::string file;
  std::optional<DType> dtype;
  PutOptions options;
};

struct Stored {
  NameInfo name;
  VersionInfo version;
};

// A dense file is stored through its non-zeros.
absl::StatusOr<Stored> Run(const Client& client, const PutArguments& arguments);

struct GetArguments {
  std::string reference;
  std::string output;
};

struct Saved {
  std::string name;
  VersionInfo version;
  std::string output;
};

absl::StatusOr<Saved> Run(const Client& client, const GetArguments& arguments);

struct ListArguments {
  std::string prefix;
};

using Listing = std::vector<NameInfo>;

absl::StatusOr<Listing> Run(const Client& client, const ListArguments& arguments);

struct DescribeArguments {
  std::string reference;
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

}  // namespace sparsewire::cli
