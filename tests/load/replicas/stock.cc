#include "tests/load/replicas/stock.h"

#include <utility>

#include "core/error.h"

namespace sparsewire::load {
namespace {

// How long a replica may take to follow a name that another has moved.
constexpr absl::Duration kLag = absl::Seconds(1);

absl::Status AuditVersion(const Client& server, const std::string& pin, const Stock::Check& check) {
  ASSIGN_OR_RETURN(const Matrix version, server.Open(pin));
  ASSIGN_OR_RETURN(const Array copy, version.Get());
  return check(copy);
}

}  // namespace

absl::Status Stock::Add(Group& group, int count, const Client& client) {
  for (int i = 0; i < count; ++i) {
    const Rotation matrix = {DType::kF32, setting_.rows, setting_.row_entries, seeds_()};
    History& history = group.emplace_back(absl::StrCat("matrix-", names_++), matrix, kLag).history;
    ASSIGN_OR_RETURN(const Matrix stored, client.Put(history.name(), matrix.ToArray()));
    RETURN_IF_ERROR(history.Record(matrix, [&] { return stored.version(); }));
    Kept(stored, matrix);
    Moved(stored);
  }
  return absl::OkStatus();
}

void Stock::Kept(const Matrix& version, const Rotation& matrix) {
  Kept(version, [matrix](const Array& copy) { return CheckCopy(copy, Format::kCsr, matrix); });
}

void Stock::Kept(const Matrix& version, Check check) {
  const std::lock_guard lock(mutex_);
  kept_[version.reference()] = std::move(check);
}

void Stock::Moved(const Matrix& version) {
  const std::lock_guard lock(mutex_);
  current_[version.name()] = version.version();
}

absl::Status Stock::Audit(const Client& server) const {
  ASSIGN_OR_RETURN(const std::vector<NameInfo> names, server.List());
  std::map<std::string, std::string> found;
  for (const NameInfo& name : names) found[name.name] = name.current;
  for (const auto& [name, version] : current_) {
    if (found[name] == version) continue;
    return absl::DataLossError(
        absl::StrCat(name, " points at ", Quoted(found[name]), ", but was left at ", version));
  }
  for (const auto& [pin, check] : kept_) {
    RETURN_IF_ERROR(Prefixed(pin + ": ", AuditVersion(server, pin, check)));
  }
  return absl::OkStatus();
}

}  // namespace sparsewire::load
