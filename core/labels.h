#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/elements.h"

namespace sparsewire {

// In the order of the wire's.
enum class LabelKind : uint8_t { kNone, kInteger, kText };

// "none", "integer" or "text".
const char* NameOf(LabelKind kind);

// A run of integers or of UTF-8 texts, such as stand for the rows or the columns of an array. Like
// an Array it is cheap to copy, and nothing about it is checked until CheckLabels has passed it.
struct Labels {
  Elements values;   // Integers: i32 or i64. Texts: the bytes of one after another, as i8.
  Elements offsets;  // Texts only: where each starts, and the last ends. i32 or i64.

  static Labels OfIntegers(std::vector<int64_t> integers);
  static Labels OfTexts(const std::vector<std::string>& texts);

  LabelKind kind() const { return offsets.empty() ? LabelKind::kInteger : LabelKind::kText; }
  int64_t size() const { return offsets.empty() ? values.size() : offsets.size() - 1; }
  int64_t bytes() const { return values.bytes() + offsets.bytes(); }

  // The rest are for labels that have been checked, and positions below size().

  int64_t integer(int64_t at) const { return values.IndexAt(at); }
  absl::string_view text(int64_t at) const {
    const int64_t start = offsets.IndexAt(at);
    return {reinterpret_cast<const char*>(values.data()) + start,
            static_cast<size_t>(offsets.IndexAt(at + 1) - start)};
  }

  // The text, or the integer in decimal.
  std::string ToString(int64_t at) const;

  // Those at the positions, in memory of their own, which takes BytesToSelect.
  Labels Select(std::span<const int32_t> positions) const;
  int64_t BytesToSelect(std::span<const int32_t> positions) const;

  bool operator==(const Labels& other) const;
};

// The errors of both start with the name of the field at fault. The first reads no element.
absl::Status CheckLabelOutline(const Labels& labels);
absl::Status CheckLabels(const Labels& labels);

// One label as a message shows it: quoted if it is a text.
std::string LabelText(const Labels& labels, int64_t at);

}  // namespace sparsewire
