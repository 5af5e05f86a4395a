// What a scenario found, under the same names for a person and for a program.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace sparsewire::load {

using Value = std::variant<int64_t, double, std::string>;
using Row = std::vector<std::pair<std::string, Value>>;

class Report {
 public:
  // Keys that end in "_bytes" or "_share" are shown as sizes or percentages.
  void Note(const Row& facts);

  // The rows of a table have the same keys.
  void AddRow(const std::string& table, Row row);

  std::string Text() const;
  std::string Json() const;

 private:
  Row facts_;
  std::vector<std::pair<std::string, std::vector<Row>>> tables_;
};

}  // namespace sparsewire::load
