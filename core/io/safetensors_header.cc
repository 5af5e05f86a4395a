#include "core/io/safetensors_header.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/error.h"
#include "core/io/json_object.h"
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

// The first number in a code is the width of an element, as in "BF16" and "F8_E4M3". So a dtype
// that the format gains can be copied before we have heard of it. 0 if there is no such number.
int BitsOf(const std::string& code) {
  if (code == "BOOL") return 8;
  const auto first = std::ranges::find_if(code, absl::ascii_isdigit);
  const std::string digits(first, std::find_if_not(first, code.end(), absl::ascii_isdigit));
  int bits = 0;
  return absl::SimpleAtoi(digits, &bits) && bits <= 64 ? bits : 0;
}

absl::StatusOr<Buffer> HeaderText(int64_t file_size, ReadRange read) {
  if (file_size < kLengthBytes) {
    return Error(reason::kInvalidFile, file_size, " bytes are too few for a safetensors file");
  }
  ASSIGN_OR_RETURN(const Buffer start, read(0, kLengthBytes));
  uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  const uint64_t room = std::min<uint64_t>(file_size - kLengthBytes, kLongestHeader);
  if (length > room) {
    return Error(reason::kInvalidFile, "the header claims ", length, " bytes, but can have only ",
                 room, ": the file is cut short, or is not safetensors");
  }
  return read(kLengthBytes, static_cast<int64_t>(length));
}

absl::StatusOr<std::map<std::string, std::string>> ParseMetadata(const json& entry) {
  if (entry.is_null()) return std::map<std::string, std::string>();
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

absl::StatusOr<std::string> ParseCode(const json& entry) {
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) {
    return Error(reason::kInvalidFile, "dtype must be a string");
  }
  auto code = field->get<std::string>();
  if (BitsOf(code) != 0) return code;
  return Error(reason::kInvalidFile, "dtype ", Quoted(code), " is not supported");
}

// Its offset counts from the start of the data.
absl::StatusOr<TensorEntry> ParseTensor(const std::string& name, const json& entry) {
  TensorEntry tensor = {.name = name};
  ASSIGN_OR_RETURN(tensor.code, ParseCode(entry));
  ASSIGN_OR_RETURN(tensor.shape, ParseCounts(entry, "shape"));
  ASSIGN_OR_RETURN(const std::vector<int64_t> offsets, ParseCounts(entry, "data_offsets"));
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    return Error(reason::kInvalidFile, "data_offsets must be [begin, end], in that order");
  }
  if (offsets[1] - offsets[0] != tensor.bytes()) {
    return Error(reason::kInvalidFile, "data_offsets span ", offsets[1] - offsets[0],
                 " bytes, but its shape and dtype need ", tensor.bytes());
  }
  tensor.offset = offsets[0];
  return tensor;
}

// Sorts the tensors by position, and returns how many bytes they cover, each exactly once.
absl::StatusOr<int64_t> CheckTiling(std::vector<TensorEntry>& tensors) {
  std::ranges::stable_sort(tensors, {}, [](const TensorEntry& tensor) {
    return std::pair(tensor.offset, tensor.bytes());
  });
  int64_t covered = 0;
  for (const TensorEntry& tensor : tensors) {
    if (tensor.offset != covered) {
      return Error(reason::kInvalidFile, "tensor ", Quoted(tensor.name), " begins at byte ",
                   tensor.offset, ", but the data before it ends at ", covered);
    }
    covered += tensor.bytes();
  }
  return covered;
}

// A header as yet unchecked against the size of its file. Offsets count from `start`.
struct Claim {
  SafetensorsHeader header;
  int64_t start = 0;
  int64_t data_bytes = 0;
};

absl::StatusOr<Claim> ReadClaim(int64_t most_bytes, ReadRange read) {
  ASSIGN_OR_RETURN(const Buffer text, HeaderText(most_bytes, read));
  const std::span<const char> letters = text.As<const char>();
  const absl::StatusOr<json> parsed = ParseJsonObject({letters.data(), letters.size()});
  RETURN_IF_ERROR(Prefixed("the header ", parsed.status()));
  Claim claim = {.start = kLengthBytes + text.size()};
  for (const auto& [name, entry] : parsed->get_ref<const json::object_t&>()) {
    if (name == kMetadataKey) {
      ASSIGN_OR_RETURN(claim.header.metadata, ParseMetadata(entry));
      continue;
    }
    absl::StatusOr<TensorEntry> tensor = ParseTensor(name, entry);
    RETURN_IF_ERROR(Prefixed(absl::StrCat("tensor ", Quoted(name), ": "), tensor.status()));
    claim.header.tensors.push_back(*std::move(tensor));
  }
  ASSIGN_OR_RETURN(claim.data_bytes, CheckTiling(claim.header.tensors));
  return claim;
}

}  // namespace

std::optional<DType> TensorEntry::dtype() const {
  for (const DType dtype : kDTypes) {
    if (code == SafetensorsCode(dtype)) return dtype;
  }
  return std::nullopt;
}

int64_t TensorEntry::bytes() const {
  int64_t bits = BitsOf(code);
  for (const int64_t extent : shape) bits = SaturatingProduct(bits, extent);
  return DivideUp(bits, 8);
}

std::string SafetensorsCode(DType dtype) { return absl::AsciiStrToUpper(NameOf(dtype)); }

absl::StatusOr<SafetensorsHeader> ReadSafetensorsHeader(int64_t file_size, ReadRange read) {
  ASSIGN_OR_RETURN(Claim claim, ReadClaim(file_size, read));
  if (const int64_t size = file_size - claim.start; claim.data_bytes != size) {
    return Error(reason::kInvalidFile, "the tensors take ", claim.data_bytes, " bytes, but ", size,
                 " follow the header", claim.data_bytes > size ? ": the file is cut short" : "");
  }
  for (TensorEntry& tensor : claim.header.tensors) tensor.offset += claim.start;
  return std::move(claim.header);
}

absl::StatusOr<int64_t> ClaimedSafetensorsSize(int64_t most_bytes, ReadRange read) {
  ASSIGN_OR_RETURN(const Claim claim, ReadClaim(most_bytes, read));
  return SaturatingSum(claim.start, claim.data_bytes);
}

std::string PlaceTensors(SafetensorsHeader& header) {
  std::ranges::stable_sort(header.tensors, std::greater(),
                           [](const TensorEntry& tensor) { return BitsOf(tensor.code); });
  json document = json::object();
  if (!header.metadata.empty()) document[kMetadataKey] = header.metadata;
  int64_t end = 0;
  for (TensorEntry& tensor : header.tensors) {
    tensor.offset = end;
    end += tensor.bytes();
    document[tensor.name] = {
        {"dtype", tensor.code}, {"shape", tensor.shape}, {"data_offsets", {tensor.offset, end}}};
  }

  std::string text = document.dump();
  const int64_t length = RoundUp(kLengthBytes + std::ssize(text), kDataAlignment) - kLengthBytes;
  text.resize(length, ' ');
  text.insert(0, reinterpret_cast<const char*>(&length), kLengthBytes);
  for (TensorEntry& tensor : header.tensors) tensor.offset += std::ssize(text);
  return text;
}

}  // namespace sparsewire
