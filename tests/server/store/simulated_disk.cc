#include "tests/server/store/simulated_disk.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

#include "absl/strings/str_split.h"
#include "core/error.h"

namespace sparsewire {

struct SimulatedDisk::Node {
  // What an entry has pointed at since its directory was last synced, and so what a power cut may
  // leave. The last is what programs see. Null is nothing.
  using States = std::vector<std::shared_ptr<Node>>;

  std::map<std::string, States> entries;
  std::string bytes;
  size_t synced = 0;
  bool sync_failed = false;

  std::shared_ptr<Node> AfterPowerCut(Loss loss, std::mt19937& random) const {
    const auto left = std::make_shared<Node>();
    left->bytes = bytes.substr(0, synced);
    if (loss == Loss::kAnything) {
      std::string torn = bytes.substr(synced, random() % (bytes.size() - synced + 1));
      std::fill_n(torn.begin(), random() % (torn.size() + 1), '\0');
      left->bytes += torn;
    }
    left->synced = left->bytes.size();
    for (const auto& [name, states] : entries) {
      const bool last = loss == Loss::kBytes || (loss == Loss::kArrivals && !states.back());
      const size_t otherwise = loss == Loss::kAnything ? random() % states.size() : 0;
      if (const std::shared_ptr<Node>& kept = last ? states.back() : states[otherwise]) {
        left->entries[name] = {kept->AfterPowerCut(loss, random)};
      }
    }
    return left;
  }

  void Walk(const std::string& path,
            absl::FunctionRef<void(const std::string&, const Node&)> visit) const {
    visit(path, *this);
    for (const auto& [name, states] : entries) {
      if (states.back()) states.back()->Walk(absl::StrCat(path, "/", name), visit);
    }
  }
};

class SimulatedDisk::File final : public NewFile {
 public:
  File(const SimulatedDisk& disk, Path path, std::shared_ptr<Node> node)
      : disk_(disk), path_(std::move(path)), node_(std::move(node)) {}

  absl::StatusOr<int64_t> Write(absl::string_view bytes) override {
    ASSIGN_OR_RETURN(const int asked, disk_.Begin("write", path_));
    if (asked == kShortWrite) bytes.remove_suffix(bytes.size() / 2);
    if (disk_.capacity != kSaturated) {
      const int64_t room = disk_.capacity - disk_.used();
      if (room <= 0) return FileError("write", path_, ENOSPC);
      bytes = bytes.substr(0, room);
    }
    node_->bytes.append(bytes.data(), bytes.size());
    return std::ssize(bytes);
  }

  absl::Status Sync() override {
    absl::Status status = disk_.Begin("sync", path_).status();
    node_->sync_failed |= !status.ok();
    if (!node_->sync_failed) node_->synced = node_->bytes.size();
    return status;
  }

  absl::Status Close() override { return disk_.Begin("close", path_).status(); }

 private:
  const SimulatedDisk& disk_;
  const Path path_;
  const std::shared_ptr<Node> node_;
};

SimulatedDisk::SimulatedDisk() : root_(std::make_shared<Node>()) {}

SimulatedDisk SimulatedDisk::AfterPowerCut(Loss loss, std::mt19937& random) const {
  SimulatedDisk left;
  left.root_ = root_->AfterPowerCut(loss, random);
  return left;
}

int64_t SimulatedDisk::used() const {
  int64_t bytes = 0;
  root_->Walk("", [&](const std::string&, const Node& node) { bytes += std::ssize(node.bytes); });
  return bytes;
}

std::vector<std::string> SimulatedDisk::Paths() const {
  std::vector<std::string> paths;
  root_->Walk("", [&](const std::string& path, const Node&) { paths.push_back(path); });
  return paths;
}

absl::StatusOr<std::optional<int64_t>> SimulatedDisk::SizeOf(const Path& path) {
  RETURN_IF_ERROR(Begin("find", path).status());
  const Place place = Find(path);
  if (!place.node) return std::nullopt;
  return std::ssize(place.node->bytes);
}

absl::StatusOr<std::optional<Buffer>> SimulatedDisk::Read(const Path& file) {
  RETURN_IF_ERROR(Begin("read", file).status());
  const Place place = Find(file);
  if (!place.node) return std::nullopt;
  const Buffer bytes = Buffer::Allocate(std::ssize(place.node->bytes));
  std::ranges::copy(place.node->bytes, bytes.As<char>().begin());
  return bytes;
}

absl::StatusOr<std::vector<std::string>> SimulatedDisk::List(const Path& directory) {
  ASSIGN_OR_RETURN(const Place place, BeginOn("list", directory));
  std::vector<std::string> names;
  for (const auto& [name, states] : place.node->entries) {
    if (states.back()) names.push_back(name);
  }
  return names;
}

absl::StatusOr<std::unique_ptr<NewFile>> SimulatedDisk::Create(const Path& file) {
  ASSIGN_OR_RETURN(const Place place, BeginAt("create", file));
  if (place.node) return FileError("create", file, EEXIST);
  const auto node = std::make_shared<Node>();
  place.Enter(node);
  return std::make_unique<File>(*this, file, node);
}

absl::Status SimulatedDisk::Rename(const Path& from, const Path& to) {
  ASSIGN_OR_RETURN(const Place place, BeginOn("rename", from));
  Find(to).Enter(place.node);
  place.Enter(nullptr);
  return absl::OkStatus();
}

absl::Status SimulatedDisk::Remove(const Path& file) {
  ASSIGN_OR_RETURN(const Place place, BeginAt("remove", file));
  place.Enter(nullptr);
  return absl::OkStatus();
}

absl::Status SimulatedDisk::MakeDirectory(const Path& directory) {
  ASSIGN_OR_RETURN(const Place place, BeginAt("make", directory));
  if (!place.node) place.Enter(std::make_shared<Node>());
  return absl::OkStatus();
}

absl::Status SimulatedDisk::SyncDirectory(const Path& directory) {
  ASSIGN_OR_RETURN(const Place place, BeginOn("sync", directory));
  for (auto& [name, states] : place.node->entries) states.erase(states.begin(), states.end() - 1);
  return absl::OkStatus();
}

absl::Status SimulatedDisk::WithLock(const Path& file, Sharing /*sharing*/,
                                     absl::FunctionRef<absl::Status()> action) {
  ASSIGN_OR_RETURN(const Place place, BeginAt("lock", file));
  if (!place.node) place.Enter(std::make_shared<Node>());
  return action();
}

void SimulatedDisk::Place::Enter(std::shared_ptr<Node> entered) const {
  directory->entries.try_emplace(name, 1).first->second.push_back(std::move(entered));
}

SimulatedDisk::Place SimulatedDisk::Find(const Path& path) const {
  std::vector<std::string> names;
  for (absl::string_view name : absl::StrSplit(path.native(), '/', absl::SkipEmpty())) {
    if (name == ".." && !names.empty()) names.pop_back();
    if (name != ".." && name != ".") names.emplace_back(name);
  }
  Place place = {.node = root_, .directory = root_};
  for (std::string& name : names) {
    if (!place.node) return {};
    const auto entry = place.node->entries.find(name);
    place = {entry == place.node->entries.end() ? nullptr : entry->second.back(), place.node,
             std::move(name)};
  }
  return place;
}

absl::StatusOr<int> SimulatedDisk::Begin(absl::string_view operation, const Path& path) const {
  const int asked = fault ? fault(operation) : kNoFault;
  if (asked > 0) return FileError(operation, path, asked);
  return asked;
}

absl::StatusOr<SimulatedDisk::Place> SimulatedDisk::BeginAt(absl::string_view operation,
                                                            const Path& path) const {
  RETURN_IF_ERROR(Begin(operation, path).status());
  Place place = Find(path);
  if (!place.directory) return FileError(operation, path, ENOENT);
  return place;
}

absl::StatusOr<SimulatedDisk::Place> SimulatedDisk::BeginOn(absl::string_view operation,
                                                            const Path& path) const {
  ASSIGN_OR_RETURN(Place place, BeginAt(operation, path));
  if (!place.node) return FileError(operation, path, ENOENT);
  return place;
}

}  // namespace sparsewire
