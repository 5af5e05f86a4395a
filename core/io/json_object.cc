#include "core/io/json_object.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.h"

namespace sparsewire {
namespace {

using nlohmann::json;

constexpr size_t kDeepestObject = 8;
constexpr int kLongestList = 64;  // NumPy's most axes.

// Finds the first fault without building the document.
class Screen {
 public:
  const absl::Status& fault() const { return fault_; }

  // NOLINTBEGIN(readability-identifier-naming): the names are those of the SAX interface.
  bool start_object(size_t) {
    open_objects_.emplace_back();
    return Nest();
  }
  bool key(const std::string& key) {
    return open_objects_.back().insert(key).second || Refuse("repeats the key ", Quoted(key));
  }
  bool end_object() {
    open_objects_.pop_back();
    return true;
  }
  bool start_array(size_t) {
    if (!Nest()) return false;
    listed_ = 0;
    return true;
  }
  bool end_array() {
    listed_.reset();
    return true;
  }
  bool null() { return Count(); }
  bool boolean(bool) { return Count(); }
  bool number_integer(int64_t) { return Count(); }
  bool number_unsigned(uint64_t) { return Count(); }
  bool number_float(double, const std::string&) { return Count(); }
  bool string(const std::string&) { return Count(); }
  bool binary(const json::binary_t&) { return Count(); }
  static bool parse_error(size_t, const std::string&, const json::exception&) { return false; }
  // NOLINTEND(readability-identifier-naming)

 private:
  bool Nest() {
    if (listed_) return Refuse("has a list of lists or of objects");
    return open_objects_.size() <= kDeepestObject ||
           Refuse("nests more than ", kDeepestObject, " objects");
  }

  bool Count() {
    return !listed_ || ++*listed_ <= kLongestList ||
           Refuse("has a list of more than ", kLongestList, " elements");
  }

  bool Refuse(const auto&... parts) {
    fault_ = Error(reason::kInvalidFile, parts...);
    return false;
  }

  std::vector<std::set<std::string>> open_objects_;  // The keys of each so far.
  std::optional<int> listed_;                        // The elements so far of an open list.
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<json> ParseJsonObject(std::string_view text) {
  Screen screen;
  if (text.starts_with('{') && json::sax_parse(text, &screen)) return json::parse(text);
  RETURN_IF_ERROR(screen.fault());
  return Error(reason::kInvalidFile, "is not a JSON object");
}

}  // namespace sparsewire
