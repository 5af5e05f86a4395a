#include "server/store/record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "server/store/format.h"
#include "server/store/sha256.h"
#include "server/store/version_file.h"

namespace sparsewire {
namespace {

using Json = nlohmann::ordered_json;

std::string EncodeTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
}

absl::StatusOr<absl::Time> DecodeTime(const std::string& text) {
  absl::Time time;
  if (absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return time;
  return Error(reason::kStoreDamaged, Quoted(text), " is not a time");
}

Json EncodeVersion(const StoredVersion& stored) {
  Json json = {{"version", stored.version},
               {"key", stored.key},
               {"form", NameOf(stored.outline.format)},
               {"dtype", NameOf(stored.outline.dtype)},
               {"shape", stored.outline.shape},
               {"entries", stored.entries},
               {"stored_bytes", stored.stored_bytes},
               {"created", EncodeTime(stored.created)}};
  if (stored.outline.batch) json["batch"] = *stored.outline.batch;
  if (stored.labels != LabelOutline()) {
    json["labels"] = {{"rows", NameOf(stored.labels.rows)},
                      {"columns", NameOf(stored.labels.columns)},
                      {"bytes", stored.labels.bytes}};
  }
  if (stored.idle_since) json["idle_since"] = EncodeTime(*stored.idle_since);
  return json;
}

absl::StatusOr<Outline> DecodeOutline(const Json& json) {
  const auto form_name = json.at("form").get<std::string>();
  const std::optional<Format> form = FormatNamed(form_name);
  if (!form) return Error(reason::kStoreDamaged, Quoted(form_name), " is not a form");
  const auto dtype_name = json.at("dtype").get<std::string>();
  const std::optional<DType> dtype = DTypeNamed(dtype_name);
  if (!dtype) return Error(reason::kStoreDamaged, Quoted(dtype_name), " is not a dtype");
  Outline outline = {*form, *dtype, json.at("shape").get<std::vector<int64_t>>()};
  if (json.contains("batch")) outline.batch = json.at("batch").get<int64_t>();
  return outline;
}

absl::StatusOr<LabelKind> DecodeLabelKind(const Json& json) {
  const auto name = json.get<std::string>();
  for (const LabelKind kind : {LabelKind::kNone, LabelKind::kInteger, LabelKind::kText}) {
    if (name == NameOf(kind)) return kind;
  }
  return Error(reason::kStoreDamaged, Quoted(name), " is not a kind of label");
}

absl::StatusOr<LabelOutline> DecodeLabelOutline(const Json& json) {
  LabelOutline labels = {.bytes = json.at("bytes").get<int64_t>()};
  ASSIGN_OR_RETURN(labels.rows, DecodeLabelKind(json.at("rows")));
  ASSIGN_OR_RETURN(labels.columns, DecodeLabelKind(json.at("columns")));
  if (labels.bytes >= 0) return labels;
  return Error(reason::kStoreDamaged, "labels take ", labels.bytes, " bytes");
}

absl::StatusOr<StoredVersion> DecodeVersion(const Json& json) {
  StoredVersion stored;
  json.at("version").get_to(stored.version);
  json.at("key").get_to(stored.key);
  if (!IsKeyOf(stored.version, stored.key)) {
    return Error(reason::kStoreDamaged, Quoted(stored.key), " is not a key of version ",
                 Quoted(stored.version));
  }
  ASSIGN_OR_RETURN(stored.outline, DecodeOutline(json));
  json.at("entries").get_to(stored.entries);
  if (json.contains("labels")) {
    ASSIGN_OR_RETURN(stored.labels, DecodeLabelOutline(json.at("labels")));
  }
  json.at("stored_bytes").get_to(stored.stored_bytes);
  ASSIGN_OR_RETURN(stored.created, DecodeTime(json.at("created").get<std::string>()));
  if (json.contains("idle_since")) {
    ASSIGN_OR_RETURN(stored.idle_since, DecodeTime(json.at("idle_since").get<std::string>()));
  }
  return stored;
}

// A wrong digit in a key would still parse, and have the collector remove the real file. A record
// may lack the checksum, so that a person can mend one.
absl::Status CheckSum(Json json) {
  if (!json.contains("checksum")) return absl::OkStatus();
  const auto stated = json.at("checksum").get<std::string>();
  json.erase("checksum");
  if (stated == ShortHash(json.dump())) return absl::OkStatus();
  return Error(reason::kStoreDamaged, "its content does not match its checksum");
}

}  // namespace

absl::StatusOr<Record> DecodeRecord(absl::string_view name, absl::string_view text) try {
  Json json = Json::parse(text.begin(), text.end());
  RETURN_IF_ERROR(CheckStoreFormat(absl::StrCat(json.at("format").get<int64_t>())));
  Record record{.name = std::string(name)};
  json.at("generation").get_to(record.generation);
  json.at("current").get_to(record.current);
  for (const Json& version : json.at("versions").get_ref<const Json::array_t&>()) {
    ASSIGN_OR_RETURN(record.versions.emplace_back(), DecodeVersion(version));
  }
  if (record.generation < 1) {
    return Error(reason::kStoreDamaged, "the generation is ", record.generation);
  }
  if (!record.current.empty() && record.Find(record.current) == nullptr) {
    return Error(reason::kStoreDamaged, "the current version is not among those kept");
  }
  const auto owner = json.at("name").get<std::string>();
  RETURN_IF_ERROR(CheckSum(std::move(json)));
  if (owner != name) {
    return Error(reason::kStoreDamaged, "it belongs to ", Quoted(owner), ", not ", Quoted(name),
                 "; either the store's volume ignores case, or the file was copied or renamed");
  }
  return record;
} catch (const Json::exception& error) {
  return Error(reason::kStoreDamaged, "its JSON is wrong: ", Quoted(error.what()));
}

const StoredVersion* Record::Find(absl::string_view version) const {
  const auto found = std::ranges::find(versions, version, &StoredVersion::version);
  return found == versions.end() ? nullptr : &*found;
}

std::string EncodeRecord(const Record& record) {
  Json json = {{"format", kStoreFormat},
               {"name", record.name},
               {"generation", record.generation},
               {"current", record.current},
               {"versions", Json::array()}};
  for (const StoredVersion& stored : record.versions) {
    json["versions"].push_back(EncodeVersion(stored));
  }
  json["checksum"] = ShortHash(json.dump());
  return json.dump(2) + "\n";
}

absl::StatusOr<TaggedRecord> ReadRecord(Store& store, absl::string_view name) {
  return DecodeFound(name, store.ReadRecord(name));
}

absl::StatusOr<TaggedRecord> DecodeFound(absl::string_view name, const Store::FoundRecord& found) {
  RETURN_IF_ERROR(found.status());
  const std::optional<Store::TaggedText>& stored = *found;
  if (!stored) return TaggedRecord{.record = {.name = std::string(name)}};
  absl::StatusOr<Record> record = DecodeRecord(name, stored->text);
  RETURN_IF_ERROR(Prefixed(absl::StrCat("the record of ", Quoted(name), ": "), record.status()));
  return TaggedRecord{*std::move(record), stored->tag};
}

absl::Status ForEachRecord(Store& store, absl::string_view prefix, absl::string_view after,
                           absl::FunctionRef<bool(Record)> visit) {
  absl::Status status;
  RETURN_IF_ERROR(store.ScanRecords(prefix, after, [&](absl::string_view name, const auto& found) {
    absl::StatusOr<TaggedRecord> read = DecodeFound(name, found);
    if (read.ok()) return !read->record.exists() || visit(std::move(read->record));
    if (ReasonOf(read.status()) != reason::kStoreDamaged.name) status = read.status();
    return status.ok();
  }));
  return status;
}

}  // namespace sparsewire
