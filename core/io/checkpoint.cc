#include "core/io/checkpoint.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/error.h"
#include "core/io/element_bytes.h"
#include "core/io/tensor.h"
#include "core/two_four.h"

namespace sparsewire {
namespace {

constexpr int64_t kCopyBytes = 4 * kMiB;
constexpr size_t kMostNamesListed = 5;

std::set<std::string_view> TriplesOf(std::string_view text) {
  std::set<std::string_view> triples;
  for (size_t at = 0; at < text.size(); ++at) triples.insert(text.substr(at, 3));
  return triples;
}

// The names that share the largest part of their letter triples with `wanted`. A model's prefix,
// left out or added, then counts for less than it would in an edit distance.
std::string NearestNames(const std::vector<CheckpointTensor>& tensors, std::string_view wanted) {
  const std::set<std::string_view> sought = TriplesOf(wanted);
  std::vector<std::pair<double, std::string>> ranked;
  for (const CheckpointTensor& tensor : tensors) {
    const std::set<std::string_view> own = TriplesOf(tensor.name);
    const auto shared = std::ranges::count_if(own, [&](auto one) { return sought.contains(one); });
    ranked.emplace_back(
        -static_cast<double>(shared) / static_cast<double>(1 + own.size() + sought.size()),
        Quoted(tensor.name));
  }
  std::ranges::sort(ranked);
  if (ranked.size() > kMostNamesListed) {
    ranked.resize(kMostNamesListed);
    ranked.emplace_back(0, "...");
  }
  return absl::StrJoin(ranked, ", ", [](std::string* out, auto& one) { *out += one.second; });
}

// All of a gzipped file. It inflates no further than its header accounts for.
absl::StatusOr<Buffer> Inflate(InputFile& file) {
  Buffer bytes;
  const auto inflate_to = [&](int64_t end) -> absl::Status {
    const Buffer longer = Buffer::Allocate(end);
    std::copy_n(bytes.data(), bytes.size(), longer.data());
    ASSIGN_OR_RETURN(const int64_t count, file.Read(longer.As<char>().subspan(bytes.size())));
    bytes = longer.Slice(0, bytes.size() + count);
    return absl::OkStatus();
  };
  const auto read = [&](int64_t offset, int64_t size) -> absl::StatusOr<Buffer> {
    RETURN_IF_ERROR(inflate_to(offset + size));
    if (bytes.size() == offset + size) return bytes.Slice(offset, size);
    return Error(reason::kInvalidFile, "the file ends inside its header: it is cut short, or is ",
                 "not safetensors");
  };
  ASSIGN_OR_RETURN(const int64_t claimed, ClaimedSafetensorsSize(file.most_bytes(), read));
  // Asking for a byte too many also has the checksum verified.
  RETURN_IF_ERROR(inflate_to(std::min(claimed, file.most_bytes()) + 1));
  if (bytes.size() <= claimed) return bytes;
  return Error(reason::kInvalidFile, "the file goes on past its last tensor");
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(InputFile& file) {
  Checkpoint checkpoint;
  if (file.gzipped()) {
    ASSIGN_OR_RETURN(const Buffer all, Inflate(file));
    checkpoint.bytes_ = all.size();
    checkpoint.read_ = [all](int64_t offset, int64_t size) { return all.Slice(offset, size); };
  } else {
    ASSIGN_OR_RETURN(const RandomAccessFile plain, RandomAccessFile::Open(file.path()));
    checkpoint.bytes_ = plain.size();
    checkpoint.read_ = std::bind_front(&RandomAccessFile::Read, plain);
  }
  ASSIGN_OR_RETURN(SafetensorsHeader header,
                   ReadSafetensorsHeader(checkpoint.bytes_, checkpoint.read_));
  ASSIGN_OR_RETURN(checkpoint.contents_, JoinParts(std::move(header), checkpoint.read_));
  return checkpoint;
}

bool Checkpoint::IsOneArray() const {
  return std::ranges::any_of(contents_.metadata, [](const auto& entry) {
    return absl::StartsWith(entry.first, "sparsewire.");
  });
}

absl::StatusOr<CheckpointTensor> Checkpoint::Find(const std::optional<std::string>& name) const {
  const std::vector<CheckpointTensor>& tensors = contents_.tensors;
  if (tensors.empty()) return Error(reason::kInvalidFile, "the file has no tensors");
  if (!name) {
    if (tensors.size() == 1) return tensors[0];
    return Error(reason::kInvalidFile, "an array is one tensor, but the file has ", tensors.size(),
                 ": ", NearestNames(tensors, ""),
                 "; name one with --tensor, as put and convert can");
  }
  const auto found = std::ranges::find(tensors, *name, &CheckpointTensor::name);
  if (found != tensors.end()) return *found;
  return Error(reason::kNameNotFound, "there is no tensor ", Quoted(*name), "; the nearest are ",
               NearestNames(tensors, *name));
}

absl::StatusOr<FoldedArray> Checkpoint::Read(const CheckpointTensor& tensor,
                                             FourAxes meaning) const {
  const std::optional<DType> dtype = tensor.dtype();
  if (!dtype) {
    return Error(reason::kInvalidFile, "dtype ", Quoted(tensor.code()), " is not supported");
  }
  const auto read = [&](const TensorEntry& part) { return read_(part.offset, part.bytes()); };
  ASSIGN_OR_RETURN(const Buffer bytes, read(tensor.parts[0]));
  const Elements values = AlignedElements(*dtype, bytes);
  const bool filter = tensor.shape.size() == 4 && meaning == FourAxes::kFilter;
  if (!tensor.packing) {
    const Tensor whole = {tensor.shape, values};
    return Fold(filter ? ChannelsLast(whole) : whole, meaning);
  }
  ASSIGN_OR_RETURN(const Buffer meta, read(tensor.parts[1]));
  ASSIGN_OR_RETURN(
      const CanonicalTwoFour checked,
      CanonicalTwoFour::From(GroupedArray(tensor.packing->grouping, values, {DType::kI8, meta})));
  if (!filter) return FoldedArray{checked.array()};
  return FoldedArray{checked.array(), ExtentsWithChannelsLast(tensor.shape)};
}

CheckpointWriter::CheckpointWriter(const SafetensorsHeader& placed, PlacedByteSink sink)
    : sink_(sink) {
  for (const TensorEntry& part : placed.tensors) offsets_[part.name] = part.offset;
}

absl::StatusOr<int64_t> CheckpointWriter::WriteFile(
    const std::filesystem::path& path, const CheckpointContents& contents,
    absl::FunctionRef<absl::Status(const CheckpointWriter&)> fill) {
  ASSIGN_OR_RETURN(SafetensorsHeader header, SplitIntoParts(contents));
  const std::string start = PlaceTensors(header);
  RETURN_IF_ERROR(WriteFileInAnyOrder(path, [&](PlacedByteSink sink) {
    RETURN_IF_ERROR(sink(0, start));
    return fill(CheckpointWriter(header, sink));
  }));
  int64_t size = std::ssize(start);
  for (const TensorEntry& part : header.tensors) size += part.bytes();
  return size;
}

absl::Status CheckpointWriter::Copy(const CheckpointTensor& tensor,
                                    const Checkpoint& source) const {
  for (const TensorEntry& part : tensor.parts) {
    for (int64_t done = 0; done < part.bytes(); done += kCopyBytes) {
      ASSIGN_OR_RETURN(
          const Buffer piece,
          source.ReadBytes(part.offset + done, std::min(kCopyBytes, part.bytes() - done)));
      const std::span<char> bytes = piece.As<char>();
      RETURN_IF_ERROR(sink_(offsets_.at(part.name) + done, {bytes.data(), bytes.size()}));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckpointWriter::Write(const CheckpointTensor& tensor, const Array& array) const {
  Array stored = array;
  if (!tensor.packing && tensor.shape.size() == 4) {
    const auto [k, r, s, c] = ExtentsWithChannelsLast(tensor.shape);
    stored.values = ChannelsFirst({{k, r, s, c}, array.values}).elements;
  }
  std::vector<absl::Cord> bytes = tensor.PartsOf(stored);
  for (size_t at = 0; at < bytes.size(); ++at) {
    RETURN_IF_ERROR(sink_(offsets_.at(tensor.parts[at].name), bytes[at].Flatten()));
  }
  return absl::OkStatus();
}

absl::Status WritePackedArray(const Array& packed, const std::vector<int64_t>& filter_shape,
                              ByteSink sink) {
  RETURN_IF_ERROR(CanonicalTwoFour::From(packed).status());
  const auto tensor =
      CheckpointTensor::Packed("matrix.weight", {GroupingOf(packed), 1, filter_shape});
  ASSIGN_OR_RETURN(SafetensorsHeader header, SplitIntoParts({{tensor}}));
  RETURN_IF_ERROR(sink(PlaceTensors(header)));
  const std::vector<absl::Cord> bytes = tensor.PartsOf(packed);
  for (const TensorEntry& placed : header.tensors) {
    const auto part = std::ranges::find(tensor.parts, placed.name, &TensorEntry::name);
    RETURN_IF_ERROR(Pour(bytes[part - tensor.parts.begin()], sink));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire
