// What the parts of program.cc share. A failed check ends the program with its file and line.
#pragma once

#include <sparsewire/client.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

namespace release {

namespace sw = sparsewire;

using Doubles = std::vector<double>;
using Indices = std::vector<int32_t>;
using Integers = std::vector<int64_t>;
using Place = std::source_location;

inline constexpr absl::Duration kTimeout = absl::Minutes(2);

inline void Check(bool holds, const std::string& detail = "", Place place = Place::current()) {
  if (holds) return;
  std::cerr << place.file_name() << ":" << place.line() << ": FAILED " << detail << "\n";
  std::_Exit(EXIT_FAILURE);
}

inline void Must(const absl::Status& status, Place place = Place::current()) {
  Check(status.ok(), status.ToString(), place);
}

template <typename T>
T Must(absl::StatusOr<T> result, Place place = Place::current()) {
  Must(result.status(), place);
  return *std::move(result);
}

template <typename T>
void CheckFails(const absl::StatusOr<T>& result, const std::string& reason,
                Place place = Place::current()) {
  Check(sw::ReasonOf(result.status()) == reason, result.status().ToString(), place);
}

// `got` is any range of real numbers.
void CheckNear(const auto& got, const Doubles& wanted, Place place = Place::current()) {
  Check(got.size() == wanted.size(), "has " + std::to_string(got.size()) + " elements", place);
  for (size_t at = 0; at < wanted.size(); ++at) {
    const auto value = static_cast<double>(got[at]);
    Check(std::abs(value - wanted[at]) < 1e-5, "has " + std::to_string(value), place);
  }
}

// `array` is f32 or f64.
inline void CheckValues(const sw::Array& array, const Doubles& wanted,
                        Place place = Place::current()) {
  if (array.dtype() == sw::DType::kF32) return CheckNear(array.values.As<float>(), wanted, place);
  Check(array.dtype() == sw::DType::kF64, "has another dtype", place);
  CheckNear(array.values.As<double>(), wanted, place);
}

template <typename T = double>
sw::Array DenseOf(Integers shape, std::vector<T> values) {
  return {.shape = std::move(shape), .values = sw::Elements::Own(std::move(values))};
}

// [[1, 2], [0, 3]]
inline sw::Array Triangle() {
  return sw::CsrArray(2, 2, sw::Elements::Own(Indices{0, 2, 3}),
                      sw::Elements::Own(Indices{0, 1, 1}), sw::Elements::Own(Doubles{1, 2, 3}));
}

void CheckConnections(const std::string& address);
void CheckCatalog(const sw::Client& client);
void CheckArrays(const sw::Client& client);
void CheckProducts(const sw::Client& client);
void CheckAnswers(const sw::Client& client);

}  // namespace release
