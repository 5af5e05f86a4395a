#include "tests/load/report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/typography.h"

namespace sparsewire::load {
namespace {

std::string TextOf(const std::string& key, const Value& value) {
  if (const auto* count = std::get_if<int64_t>(&value)) {
    return absl::EndsWith(key, "_bytes") ? cli::BytesText(*count) : cli::CountText(*count);
  }
  if (const auto* number = std::get_if<double>(&value)) {
    if (absl::EndsWith(key, "_share")) return cli::PercentText(*number, 1);
    return *number >= 100 ? cli::CountText(std::llround(*number))
                          : absl::StrFormat("%.3g", *number);
  }
  return std::get<std::string>(value);
}

std::string TextOf(const std::vector<Row>& rows) {
  cli::Table cells(1);
  std::string alignment;
  for (const auto& [key, value] : rows.front()) {
    cells[0].push_back(key);
    alignment += std::holds_alternative<std::string>(value) ? 'l' : 'r';
  }
  for (const Row& row : rows) {
    cells.emplace_back();
    for (const auto& [key, value] : row) cells.back().push_back(TextOf(key, value));
  }
  return cli::TableText(cells, alignment, "  ");
}

nlohmann::ordered_json JsonOf(const Row& row) {
  auto object = nlohmann::ordered_json::object();
  for (const auto& [key, value] : row) {
    object[key] = std::visit([](const auto& held) { return nlohmann::ordered_json(held); }, value);
  }
  return object;
}

}  // namespace

void Report::Note(const Row& facts) { facts_.insert(facts_.end(), facts.begin(), facts.end()); }

void Report::AddRow(const std::string& table, Row row) {
  auto found = std::ranges::find(tables_, table, [](const auto& each) { return each.first; });
  if (found == tables_.end()) found = tables_.insert(found, {table, {}});
  found->second.push_back(std::move(row));
}

std::string Report::Text() const {
  std::string text;
  for (const auto& [name, rows] : tables_) absl::StrAppend(&text, name, "\n", TextOf(rows), "\n");
  cli::Table facts;
  for (const auto& [key, value] : facts_) facts.push_back({key, TextOf(key, value)});
  return text + cli::TableText(facts, "ll");
}

std::string Report::Json() const {
  nlohmann::ordered_json json = JsonOf(facts_);
  for (const auto& [name, rows] : tables_) {
    for (const Row& row : rows) json[name].push_back(JsonOf(row));
  }
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace sparsewire::load
