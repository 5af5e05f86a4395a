// The commands that move an array from a file, to a file, or both.
#pragma once

#include <optional>
#include <string>

#include "client/cli/catalog_commands.h"
#include "client/cli/label_files.h"
#include "client/cpp/client.h"
#include "core/io/read_options.h"

namespace sparsewire::cli {

// A ResultGuard. A small sparse file may ask for a huge result, and Linux would grant it and then
// kill the process.
absl::Status CheckMemory(int64_t bytes);

struct PutArguments {
  std::string name;
  std::string file;
  ReadOptions reading;
  std::optional<Format> pattern;  // 2:4 or 1:2, which the matrix must have already.
  LabelFiles labels;
  PutOptions options;
};

absl::StatusOr<Stored> Run(const Client& client, const PutArguments& arguments);

// What a file now holds.
struct Written {
  std::string output;
  Outline outline;
  int64_t entries = 0;  // Each position of a block counts, as does each element of a dense array.
  LabelFate labels;
};

struct GetArguments {
  std::string reference;
  std::string output;
  Conversion conversion;
  LabelFiles labels;  // To write.
};

struct Saved {
  std::string name;
  std::string version;
  Written file;
};

absl::StatusOr<Saved> Run(const Client& client, const GetArguments& arguments);

struct ConvertArguments {
  std::string input;
  ReadOptions reading;
  std::string output;
  Conversion conversion;
  LabelFiles labels;  // To write.
};

// Needs no server. Values are cast as they are read, so the result is what put would store.
absl::StatusOr<Written> Run(const ConvertArguments& arguments);

}  // namespace sparsewire::cli
