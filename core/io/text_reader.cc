#include "core/io/text_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

// A window is read at once, and cut into blocks for the threads to share. With 16 blocks a thread,
// they finish a window at nearly the same time.
constexpr int64_t kBlockBytes = 128 * kKiB;
constexpr int64_t kWindowBytesPerThread = 16 * kBlockBytes;
constexpr int64_t kLargestWindow = 16 * kMiB;

constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Position {
  int64_t lines = 0;
  int64_t records = 0;
};

// Whole lines that one thread parses.
struct Block {
  absl::string_view text;
  Position size;
  Position start;
  absl::Status outcome;
};

absl::Status AtLineNumber(int64_t line, const absl::Status& status) {
  return Prefixed(absl::StrCat("line ", line, ": "), status);
}

// Takes the front of `text` up to the first newline at or after `from`, inclusive.
absl::string_view TakeThroughNewline(absl::string_view& text, size_t from = 0) {
  const void* const newline =
      from < text.size() ? std::memchr(text.data() + from, '\n', text.size() - from) : nullptr;
  const size_t size = newline ? static_cast<const char*>(newline) + 1 - text.data() : text.size();
  const absl::string_view taken(text.data(), size);
  text.remove_prefix(size);
  return taken;
}

absl::string_view TakeLine(absl::string_view& text) {
  absl::string_view line = TakeThroughNewline(text);
  if (line.back() == '\n') line.remove_suffix(1);
  return line;
}

// As in the CSV files that Excel saves for the Macintosh.
bool FirstLineEndsInCrAlone(absl::string_view text) {
  const size_t next = text.find_first_not_of('\r', text.find_first_of("\r\n"));
  return next != absl::string_view::npos && text[next] != '\n';
}

// The lines of `text`, if it is plain from their first characters that all are records.
std::optional<int64_t> CountPlainRecords(absl::string_view text) {
  const auto is_doubtful = [](uint8_t first) -> uint8_t {
    return (static_cast<uint8_t>(first - '0') > 9) & (first != '-');
  };
  const char* at = text.data();
  const char* const last = &text.back();
  int64_t lines = 1;
  uint8_t doubt = is_doubtful(*at);
  const auto scan = [&](int64_t size) {
    uint8_t newlines = 0;
    for (int64_t i = 0; i < size; ++i) {
      const uint8_t newline = at[i] == '\n';
      newlines += newline;
      doubt |= newline & is_doubtful(at[i + 1]);
    }
    lines += newlines;
    at += size;
  };
  // With a fixed length, sums of one byte and no branch, the scan becomes vector instructions.
  constexpr int64_t kRun = 240;
  while (last - at >= kRun && doubt == 0) scan(kRun);
  if (doubt == 0) scan(last - at);
  return doubt == 0 ? std::optional(lines) : std::nullopt;
}

Position Measure(absl::string_view text, TextReader::RecordTest is_record) {
  if (const std::optional<int64_t> lines = CountPlainRecords(text)) return {*lines, *lines};
  Position size;
  for (; !text.empty(); ++size.lines) size.records += is_record(TakeLine(text));
  return size;
}

// Counting first tells each block where its records go, so that they are never moved afterwards.
std::vector<Block> CutIntoBlocks(absl::string_view text, TextReader::RecordTest is_record,
                                 Position& position) {
  std::vector<Block> blocks;
  while (!text.empty()) blocks.push_back({.text = TakeThroughNewline(text, kBlockBytes)});
  ParallelFor(std::ssize(blocks), 1,
              [&](int64_t at, int64_t) { blocks[at].size = Measure(blocks[at].text, is_record); });
  for (Block& block : blocks) {
    block.start = position;
    position.lines += block.size.lines;
    position.records += block.size.records;
  }
  return blocks;
}

absl::Status ParseBlock(const Block& block, TextReader::RecordTest is_record,
                        TextReader::RecordParser parse) {
  const bool all_records = block.size.records == block.size.lines;
  Position position = block.start;
  for (absl::string_view text = block.text; !text.empty();) {
    const absl::string_view line = TakeLine(text);
    ++position.lines;
    if (!all_records && !is_record(line)) continue;
    const absl::Status outcome = parse(position.records++, line);
    if (!outcome.ok()) return AtLineNumber(position.lines, outcome);
  }
  return absl::OkStatus();
}

}  // namespace

TextReader::TextReader(ByteSource& file) : file_(file) {
  // A short file needs only a byte to spare, which shows that its end was reached.
  const int64_t size = std::min(
      {ThreadCount() * kWindowBytesPerThread, kLargestWindow, SaturatingSum(file.most_bytes(), 1)});
  for (Buffer& window : windows_) window = Buffer::Allocate(size);
}

absl::StatusOr<absl::string_view> TextReader::ReadWindow() {
  const std::span<char> window = windows_[windows_read_ % 2].As<char>();
  std::ranges::copy(partial_line_, window.begin());
  ASSIGN_OR_RETURN(const int64_t count, file_.Read(window.subspan(partial_line_.size())));
  absl::string_view text(window.data(), partial_line_.size() + count);
  const bool last = text.size() < window.size();
  if (windows_read_++ == 0) {
    absl::ConsumePrefix(&text, kByteOrderMark);
    lines_end_in_cr_ = FirstLineEndsInCrAlone(text);
  }
  if (lines_end_in_cr_)
    std::ranges::replace(window.first(partial_line_.size() + count), '\r', '\n');

  const size_t whole = last ? text.size() : text.rfind('\n') + 1;
  if (whole == 0 && !last) {
    return Error(reason::kInvalidFile, "the line is longer than ", kWindowBytesPerThread / kMiB,
                 " MiB");
  }
  partial_line_ = text.substr(whole);
  return text.substr(0, whole);
}

absl::StatusOr<std::optional<absl::string_view>> TextReader::NextLine() {
  if (unread_lines_.empty()) {
    const absl::StatusOr<absl::string_view> window = ReadWindow();
    if (!window.ok()) return AtLineNumber(lines_read_ + 1, window.status());
    if (window->empty()) return std::nullopt;
    unread_lines_ = *window;
  }
  const absl::string_view line = TakeLine(unread_lines_);
  if (++lines_read_ > 1) return line;
  if (absl::StrContains(line, '\0') || absl::StartsWith(line, "\xFF\xFE")) {
    return AtLine(
        Error(reason::kInvalidFile, "the file is binary or UTF-16, but must be UTF-8 text"));
  }
  return line;
}

void TextReader::PutBack(absl::string_view line) {
  unread_lines_ = absl::string_view(line.data(), unread_lines_.end() - line.begin());
  --lines_read_;
}

absl::StatusOr<int64_t> TextReader::ParseRecords(RecordTest is_record, RecordParser parse,
                                                 Reserver reserve) {
  Position position = {.lines = lines_read_};
  do {
    const int64_t parsed = position.records;
    std::vector<Block> blocks = CutIntoBlocks(unread_lines_, is_record, position);
    reserve(position.records, parsed);
    lines_read_ = position.lines;
    // One thread reads and inflates the next window while the others parse this one.
    absl::StatusOr<absl::string_view> next;
    ParallelFor(1 + std::ssize(blocks), 1, [&](int64_t task, int64_t) {
      if (task == 0) {
        next = ReadWindow();
      } else {
        Block& block = blocks[task - 1];
        block.outcome = ParseBlock(block, is_record, parse);
      }
    });
    for (const Block& block : blocks) RETURN_IF_ERROR(block.outcome);
    if (!next.ok()) return AtLineNumber(lines_read_ + 1, next.status());
    unread_lines_ = *next;
  } while (!unread_lines_.empty());
  return position.records;
}

absl::Status TextReader::AtLine(const absl::Status& status) const {
  return AtLineNumber(std::max<int64_t>(lines_read_, 1), status);
}

}  // namespace sparsewire
