#include "core/io/node_names.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/io/cells.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "core/utf8.h"

namespace sparsewire {
namespace {

// The distinct keys in order. Two numbers may share one, as those of "7" and "7.0" do.
template <typename Label, typename Key>
std::vector<Label> Renumber(std::vector<std::pair<Key, int32_t>> numbered,
                            std::initializer_list<std::span<int32_t>> runs) {
  std::ranges::sort(numbered);
  std::vector<Label> labels;
  std::vector<int32_t> positions(numbered.size());
  for (const auto& [key, number] : numbered) {
    if (labels.empty() || labels.back() != key) labels.emplace_back(key);
    positions[number] = static_cast<int32_t>(labels.size() - 1);
  }
  for (const std::span<int32_t> run : runs) {
    ParallelFor(std::ssize(run), 1 << 16, [&](int64_t begin, int64_t end) {
      for (int32_t& number : run.subspan(begin, end - begin)) number = positions[number];
    });
  }
  return labels;
}

}  // namespace

std::optional<int64_t> IntegerLabelIn(absl::string_view name) {
  // NumPy saves 10 as 1.000000000000000000e+01. With fewer digits, a spreadsheet has lost some.
  constexpr size_t kWholeMantissa = 20;
  if (name.find("e+") >= kWholeMantissa && absl::StrContains(name, "e+")) return IntegerIn(name);
  absl::ConsumeSuffix(&name, ".0");
  int64_t integer = 0;
  if (absl::SimpleAtoi(name, &integer) && absl::StrCat(integer) == name) return integer;
  return std::nullopt;
}

absl::Status CheckEncoding(absl::string_view name) {
  if (IsUtf8(name)) return absl::OkStatus();
  return Error(reason::kInvalidFile, Quoted(name), " is not UTF-8; save the file as that");
}

std::string InQuotes(absl::string_view name) {
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

std::string Undoubled(absl::string_view quoted) {
  return absl::StrReplaceAll(quoted, {{"\"\"", "\""}});
}

absl::StatusOr<int32_t> NodeNames::NumberOf(absl::string_view name) {
  Shard& shard = shards_[ShardOf(name)];
  const std::lock_guard lock(shard.mutex);
  if (const auto found = shard.numbers.find(name); found != shard.numbers.end())
    return found->second;
  RETURN_IF_ERROR(CheckEncoding(name));
  const int64_t number = count_++;
  if (number >= kMaxExtent)
    return Error(reason::kTooLarge, "there are over ", kMaxExtent, " nodes");
  return shard.numbers[name] = static_cast<int32_t>(number);
}

Labels NodeNames::Finish(std::initializer_list<std::span<int32_t>> runs) const {
  std::vector<std::pair<absl::string_view, int32_t>> texts;
  texts.reserve(count_);
  for (const Shard& shard : shards_)
    texts.insert(texts.end(), shard.numbers.begin(), shard.numbers.end());
  std::vector<std::pair<int64_t, int32_t>> integers;
  for (const auto& [name, number] : texts) {
    const std::optional<int64_t> integer = IntegerLabelIn(name);
    if (!integer) return Labels::OfTexts(Renumber<std::string>(std::move(texts), runs));
    integers.emplace_back(*integer, number);
  }
  return Labels::OfIntegers(Renumber<int64_t>(std::move(integers), runs));
}

}  // namespace sparsewire
