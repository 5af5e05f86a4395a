#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/buffer.h"
#include "core/io/byte_source.h"

namespace sparsewire {

// Reads a text file: its header a line at a time, and then its records on all cores. It holds a few
// megabytes however long the file is. A byte-order mark is dropped, the last line needs no newline,
// and a line may be up to 2 MiB long.
class TextReader {
 public:
  // Whether a line holds data. One that starts with a digit or a minus sign must.
  using RecordTest = bool (*)(absl::string_view line);
  // Parses record number `index`, counted from 0. It is called on many threads at once.
  using RecordParser = absl::FunctionRef<absl::Status(int64_t index, absl::string_view line)>;
  // Is told, while nothing is being parsed, that `count` records are known and `parsed` are done.
  using Reserver = absl::FunctionRef<void(int64_t count, int64_t parsed)>;

  // `file` must outlive the reader.
  explicit TextReader(ByteSource& file);

  // The next line, which is valid until the next call, or nothing at the end of the file.
  absl::StatusOr<std::optional<absl::string_view>> NextLine();

  // Makes `line`, which NextLine has just given, the next one again.
  void PutBack(absl::string_view line);

  // Parses each remaining record, and returns how many there were. An error is that of the first
  // bad line, and starts with its number.
  absl::StatusOr<int64_t> ParseRecords(
      RecordTest is_record, RecordParser parse, Reserver reserve = [](int64_t, int64_t) {});

  int64_t lines_read() const { return lines_read_; }

  // `status` with the number of the last line read before its text.
  absl::Status AtLine(const absl::Status& status) const;

 private:
  // The next whole lines of the file, or none at its end. They outlast one more call.
  absl::StatusOr<absl::string_view> ReadWindow();

  ByteSource& file_;
  std::array<Buffer, 2> windows_;
  int64_t windows_read_ = 0;
  absl::string_view unread_lines_;
  absl::string_view partial_line_;  // What follows the last newline of the newest window.
  int64_t lines_read_ = 0;
  bool lines_end_in_cr_ = false;
};

}  // namespace sparsewire
