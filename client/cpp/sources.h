// The caller's operands, checked and made fit to send.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/intent.h"
#include "core/name.h"
#include "sparsewire/v1/compute.pb.h"

namespace sparsewire {

// An Operand whose array has passed CheckArray. It has no share in the session, so a call in flight
// may hold it.
using Source = std::variant<Array, Reference>;

// Checks all that the SDK relies on to read and to cut `array`. Errors start with `field`.
absl::Status CheckArray(const char* field, const Array& array);

absl::StatusOr<Source> SourceOf(const char* field, const Operand& operand);

// Lists of labels become an array of `dtype`.
absl::StatusOr<Source> RowsSourceOf(const char* field, const WeightedRows& rows, DType dtype);

// These two are for calls that go by position. They drop labels, which would take room in each
// message, and would not suit a part of the array.
absl::StatusOr<Source> UnlabelledSourceOf(const char* field, const Operand& operand);
absl::StatusOr<Source> DenseSourceOf(const char* field, const Operand& operand);

// What a source adds to a message: nothing if it is a name.
int64_t InlineBytes(const Source& source);
int64_t InlineBytes(const std::optional<Source>& source);

// That an array, if there is one, is a vector with an element for each of `size` of `what`.
absl::Status CheckVector(const char* field, const std::optional<Source>& array, int64_t size,
                         const char* what);

// `required`, and then those of `optional` that are set.
std::vector<Source*> SourcesOf(std::vector<Source*> required,
                               std::initializer_list<std::optional<Source>*> optional);

// Of a call on `names` and `sources`. It is about the first name, or else its destination.
Intent IntentOf(std::vector<absl::string_view> names, std::span<const Source* const> sources,
                const v1::Destination* store_as);

template <typename AnyTerms>
requires requires(AnyTerms terms) { terms.sources(); }
Intent IntentOf(AnyTerms& terms, const v1::Destination* store_as = nullptr) {
  return IntentOf({}, terms.sources(), store_as);
}

}  // namespace sparsewire
