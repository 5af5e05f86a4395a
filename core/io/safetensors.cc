#include "core/io/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <tuple>

#include "absl/strings/ascii.h"
#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/sizes.h"

namespace sparsewire {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

constexpr int64_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kLongestHeader = 100'000'000;
constexpr const char* kMetadataKey = "__metadata__";

// The data starts on a cache line, and the widest elements come first, which aligns all the rest.
constexpr int64_t kDataAlignment = 64;

// What the header says of one tensor.
struct Placement {
  std::string name;
  DType dtype;
  std::vector<int64_t> shape;
  int64_t begin;
  int64_t end;
};

// Finds what a parsed document no longer shows: that an object had the same key twice.
class RepeatedKeyFinder {
 public:
  const std::optional<std::string>& repeated() const { return repeated_; }

  // NOLINTBEGIN(readability-identifier-naming): the names are those of the SAX interface.
  bool start_object(size_t) {
    open_objects_.emplace_back();
    return true;
  }
  bool key(const std::string& key) {
    if (!open_objects_.back().insert(key).second) repeated_ = key;
    return !repeated_;
  }
  bool end_object() {
    open_objects_.pop_back();
    return true;
  }
  static bool start_array(size_t) { return true; }
  static bool end_array() { return true; }
  static bool null() { return true; }
  static bool boolean(bool) { return true; }
  static bool number_integer(int64_t) { return true; }
  static bool number_unsigned(uint64_t) { return true; }
  static bool number_float(double, const std::string&) { return true; }
  static bool string(const std::string&) { return true; }
  static bool binary(const json::binary_t&) { return true; }
  static bool parse_error(size_t, const std::string&, const json::exception&) { return false; }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::vector<std::set<std::string>> open_objects_;
  std::optional<std::string> repeated_;
};

std::string CodeOf(DType dtype) { return absl::AsciiStrToUpper(NameOf(dtype)); }

absl::StatusOr<std::string_view> HeaderText(const Buffer& file) {
  if (file.size() < kLengthBytes) {
    return Error(reason::kInvalidFile, file.size(), " bytes are too few for a safetensors file");
  }
  uint64_t length = 0;
  std::memcpy(&length, file.data(), kLengthBytes);
  const uint64_t room = std::min<uint64_t>(file.size() - kLengthBytes, kLongestHeader);
  if (length > room) {
    return Error(reason::kInvalidFile, "the header claims ", length, " bytes, but can have only ",
                 room);
  }
  return std::string_view(file.As<const char>().data() + kLengthBytes, length);
}

absl::StatusOr<json> ParseHeader(std::string_view text) {
  RepeatedKeyFinder finder;
  if (text.starts_with('{') && json::sax_parse(text, &finder)) return json::parse(text);
  if (!finder.repeated()) return Error(reason::kInvalidFile, "the header is not a JSON object");
  return Error(reason::kInvalidFile, "the header repeats the key ", Quoted(*finder.repeated()));
}

absl::StatusOr<std::map<std::string, std::string>> ParseMetadata(const json& entry) {
  if (!entry.is_object() ||
      !std::all_of(entry.begin(), entry.end(), std::mem_fn(&json::is_string))) {
    return Error(reason::kInvalidFile, kMetadataKey, " must map strings to strings");
  }
  return entry.get<std::map<std::string, std::string>>();
}

absl::StatusOr<std::vector<int64_t>> ParseCounts(const json& entry, const char* key) {
  const auto is_count = [](const json& item) {
    return item.is_number_unsigned() && item.get<uint64_t>() <= uint64_t{kSaturated};
  };
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    return Error(reason::kInvalidFile, key, " must be a list of non-negative integers");
  }
  return list->get<std::vector<int64_t>>();
}

absl::StatusOr<DType> ParseDType(const json& entry) {
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) {
    return Error(reason::kInvalidFile, "dtype must be a string");
  }
  const auto code = field->get<std::string>();
  for (DType dtype : kDTypes) {
    if (code == CodeOf(dtype) && dtype != DType::kC128) return dtype;
  }
  return Error(reason::kInvalidFile, "dtype ", Quoted(code), " is not supported");
}

absl::StatusOr<Placement> ParsePlacement(const std::string& name, const json& entry) {
  ASSIGN_OR_RETURN(const DType dtype, ParseDType(entry));
  ASSIGN_OR_RETURN(std::vector<int64_t> shape, ParseCounts(entry, "shape"));
  ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, ParseCounts(entry, "data_offsets"));
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    return Error(reason::kInvalidFile, "data_offsets must be [begin, end], in that order");
  }
  int64_t bytes = SizeOf(dtype);
  for (int64_t extent : shape) bytes = SaturatingProduct(bytes, extent);
  if (offsets[1] - offsets[0] != bytes) {
    return Error(reason::kInvalidFile, "data_offsets span ", offsets[1] - offsets[0],
                 " bytes, but its shape and dtype need ", bytes);
  }
  return Placement{name, dtype, std::move(shape), offsets[0], offsets[1]};
}

// Sorts the tensors by position, and checks that they cover `size` bytes exactly once.
absl::Status CheckTiling(std::vector<Placement>& placements, int64_t size) {
  std::ranges::sort(placements, {}, [](const Placement& p) { return std::tie(p.begin, p.end); });
  int64_t covered = 0;
  for (const Placement& placement : placements) {
    if (placement.begin != covered) {
      return Error(reason::kInvalidFile, "tensor ", Quoted(placement.name), " begins at byte ",
                   placement.begin, ", but the data before it ends at ", covered);
    }
    covered = placement.end;
  }
  if (covered == size) return absl::OkStatus();
  return Error(reason::kInvalidFile, "the tensors take ", covered, " bytes, but ", size,
               " follow the header");
}

}  // namespace

absl::StatusOr<Safetensors> ParseSafetensors(const Buffer& file) {
  ASSIGN_OR_RETURN(const std::string_view text, HeaderText(file));
  ASSIGN_OR_RETURN(const json header, ParseHeader(text));
  Safetensors contents;
  std::vector<Placement> placements;
  for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
    if (name == kMetadataKey) {
      ASSIGN_OR_RETURN(contents.metadata, ParseMetadata(entry));
      continue;
    }
    absl::StatusOr<Placement> placement = ParsePlacement(name, entry);
    RETURN_IF_ERROR(Prefixed(absl::StrCat("tensor ", Quoted(name), ": "), placement.status()));
    placements.push_back(*std::move(placement));
  }

  const int64_t start = kLengthBytes + std::ssize(text);
  RETURN_IF_ERROR(CheckTiling(placements, file.size() - start));
  for (auto& [name, dtype, shape, begin, end] : placements) {
    contents.tensors[name] = {std::move(shape),
                              AlignedElements(dtype, file.Slice(start + begin, end - begin))};
  }
  return contents;
}

absl::Cord SerializeSafetensors(const Safetensors& contents) {
  std::vector<std::pair<std::string, Tensor>> tensors(contents.tensors.begin(),
                                                      contents.tensors.end());
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return SizeOf(named.second.dtype()); });

  json header = json::object();
  if (!contents.metadata.empty()) header[kMetadataKey] = contents.metadata;
  absl::Cord data;
  for (const auto& [name, tensor] : tensors) {
    const size_t begin = data.size();
    data.Append(SharedBytes(tensor.elements));
    header[name] = {{"dtype", CodeOf(tensor.dtype())},
                    {"shape", tensor.shape},
                    {"data_offsets", {begin, data.size()}}};
  }

  std::string text = header.dump();
  const int64_t length = RoundUp(kLengthBytes + std::ssize(text), kDataAlignment) - kLengthBytes;
  text.resize(length, ' ');
  text.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
  data.Prepend(std::move(text));
  return data;
}

}  // namespace sparsewire
