// The soak's calls that read and write names.
#include <array>

#include "tests/load/soak/scene.h"

namespace sparsewire::load {
namespace {

constexpr std::array kSparseFormats = {Format::kCsr, Format::kCoo, Format::kCsc};

Verdict Converted(Scene& scene, Dice& dice) {
  const Format format = dice.Among(kSparseFormats);
  const History::Reading reading(dice.AnySubject(scene).history);
  ASSIGN_OR_RETURN(const Matrix source, scene.client.Open(reading.reference()));
  const absl::StatusOr<Result> copy = scene.client.Convert(source, {format});
  if (!copy.ok()) return AllowedByWrites(reading, copy.status());
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(copy->info.version));
  return RightIf(CheckCopy(copy->array, format, matrix));
}

Verdict ConvertedInline(Scene& scene, Dice& dice) {
  const Rotation matrix = {dice.Among(kSoakDTypes), 32, 8, dice.Bits()};
  const Format format = dice.OneIn(2) ? Format::kDense : dice.Among(kSparseFormats);
  ASSIGN_OR_RETURN(const Result copy, scene.client.Convert(matrix.ToArray(), {format}));
  return RightIf(CheckCopy(copy.array, format, matrix));
}

// The SDK does not say which version a Get gave, so it is pinned.
Verdict Got(Scene& scene, Dice& dice) {
  const Format format = dice.Among(kSparseFormats);
  const History::Reading reading(dice.AnySubject(scene).history, Pin::kCurrent);
  const std::optional<Rotation>& pinned = reading.pinned();
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(pinned ? reading.reference() : kSteadyName));
  const absl::StatusOr<Array> copy = a.Get({.conversion = {format}});
  if (!copy.ok()) return AllowedByWrites(reading, copy.status());
  return RightIf(CheckCopy(*copy, format, pinned.value_or(kSteady)));
}

Verdict Described(Scene& scene, Dice& dice) {
  const History::Reading reading(dice.AnySubject(scene).history);
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(reading.reference()));
  const absl::StatusOr<Description> description = a.Describe();
  if (!description.ok()) return AllowedByWrites(reading, description.status());
  const VersionInfo& found = description->version;
  ASSIGN_OR_RETURN(const Rotation matrix, reading.Served(found.version));
  if (found.dtype == matrix.dtype && found.rows == matrix.rows && found.columns == matrix.rows &&
      found.entries == matrix.entries() && found.version == description->name.current) {
    return kRight;
  }
  return absl::DataLossError(reading.reference() + " is described as another matrix");
}

// No subject's name starts with another's.
Verdict Listed(Scene& scene, Dice& dice) {
  const History::Reading reading(dice.AnySubject(scene).history);
  const std::string name = reading.reference();
  ASSIGN_OR_RETURN(const std::vector<NameInfo> names, scene.client.List(name));
  if (names.empty()) {
    return AllowedByWrites(reading, Error(reason::kNameNotFound, name, " is not listed"));
  }
  if (names.size() > 1 || names[0].name != name) {
    return absl::DataLossError(absl::StrCat("the list of ", name, " has other names"));
  }
  return RightIf(reading.Served(names[0].current).status());
}

Verdict Replaced(Scene& scene, Dice& dice) {
  Subject& subject = dice.AnySubject(scene);
  return RightIf(subject.history.Put(scene.client, subject.Fresh()));
}

Verdict Promoted(Scene& scene, Dice& dice) {
  return RightIf(dice.AnySubject(scene).history.Revert(scene.client));
}

Verdict Deleted(Scene& scene, Dice& dice) {
  Subject& subject = dice.AnySubject(scene);
  return RightIf(subject.history.Renew(scene.client, subject.Fresh()));
}

}  // namespace

std::vector<Kind> CatalogKinds() {
  return {{"convert", 15, Converted}, {"convert, inline", 40, ConvertedInline},
          {"get", 15, Got},           {"describe", 100, Described},
          {"list", 40, Listed},       {"put", 2, Replaced},
          {"promote", 1, Promoted},   {"delete and put", 1, Deleted}};
}

}  // namespace sparsewire::load
