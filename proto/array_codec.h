// Between the messages of sparsewire.v1 and the types of core. Errors start with the path of the
// field at fault, relative to the message given.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/array.h"
#include "core/compress.h"
#include "core/convert.h"
#include "core/epilogue.h"
#include "sparsewire/v1/array.pb.h"

namespace sparsewire {

absl::StatusOr<DType> DecodeDType(v1::Dtype dtype);
v1::Dtype EncodeDType(DType dtype);

absl::StatusOr<Format> DecodeFormat(v1::Format format);
v1::Format EncodeFormat(Format format);

absl::StatusOr<Conversion> DecodeConversion(const v1::Conversion& message);
v1::Conversion EncodeConversion(const Conversion& conversion);

absl::StatusOr<Compression> DecodeCompression(const v1::Compression& message);
v1::Compression EncodeCompression(const Compression& compression);

CompressionReport DecodeReport(const v1::CompressionReport& message);
v1::CompressionReport EncodeReport(const CompressionReport& report);

absl::StatusOr<Op> DecodeOp(v1::Op op);
v1::Op EncodeOp(Op op);

// The result shares `payloads` without reading them, and is not yet checked.
absl::StatusOr<Array> DecodeArray(const v1::Array& message, std::span<const Buffer> payloads);

// Appends the array's parts to `payloads`, and refers to them by position.
v1::Array EncodeArray(const Array& array, std::vector<Elements>& payloads);

// Puts the numbers in the message itself.
v1::Array EncodeArrayAsLists(const Array& array);

// These three do for labels what those above do for an array.
absl::StatusOr<Labels> DecodeLabels(const v1::Labels& message, std::span<const Buffer> payloads);
v1::Labels EncodeLabels(const Labels& labels, std::vector<Elements>& payloads);
v1::Labels EncodeLabelsAsLists(const Labels& checked);

// The most bytes that EncodeLabelsAsLists takes on the wire.
int64_t BytesAsLists(const Labels& labels);

// The most numbers that a message of `message_bytes` can carry beside its other fields, as payloads
// of `dtype` or as lists.
int64_t MostElements(int64_t message_bytes, DType dtype, bool as_lists);

}  // namespace sparsewire
