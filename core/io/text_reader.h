#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/buffer.h"
#include "core/io/fields.h"
#include "core/io/gzip.h"

namespace sparsewire {

// Reads a text file: its header a line at a time, and then its records on all cores. It holds a few
// megabytes however long the file is. A byte-order mark is dropped, the last line needs no newline,
// and a line may be up to 2 MiB long.
class TextReader {
 public:
  // Parses record number `index`, counted from 0. It is called on many threads at once.
  using RecordParser = absl::FunctionRef<absl::Status(int64_t index, Fields record)>;

  // `file` must outlive the reader.
  explicit TextReader(InputFile& file);

  // The next line, which is valid until the next call, or nothing at the end of the file.
  absl::StatusOr<std::optional<absl::string_view>> NextLine();

  // Parses each remaining line that is neither blank nor a comment, and returns how many there
  // were. An error is that of the first bad line, and starts with its number.
  absl::StatusOr<int64_t> ParseRecords(RecordParser parse);

  // `status` with the number of the last line read before its text.
  absl::Status AtLine(const absl::Status& status) const;

 private:
  // The next whole lines of the file, or none at its end. They outlast one more call.
  absl::StatusOr<absl::string_view> ReadWindow();

  InputFile& file_;
  std::array<Buffer, 2> windows_;
  int64_t windows_read_ = 0;
  absl::string_view unread_lines_;
  absl::string_view partial_line_;  // What follows the last newline of the newest window.
  int64_t lines_read_ = 0;
};

}  // namespace sparsewire
