// The file readers. An input is a byte of switches, a byte that picks a dtype, and a file.
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/error.h"
#include "core/io/array_file.h"
#include "core/io/gzip.h"
#include "core/io/zip_archive.h"
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {
namespace {

enum Switch : uint8_t {
  kAssemble = 1 << 0,  // The file comes in pieces, and is given the right lengths and checksums.
  kAlsoGzipped = 1 << 1,
  kTranspose = 1 << 2,
  kCast = 1 << 3,
  kNameTensor = 1 << 4,
  kCountFromOne = 1 << 5,
  kStateShape = 1 << 6,
  kStateColumns = 1 << 7,
};

// A text file has no tensors, so there the same bit says that it is a table.
constexpr uint8_t kTable = kNameTensor;

// How a kind of file is taken apart, and put together again.
struct Container {
  std::vector<std::string> (*take_apart)(const std::string& file);
  std::string (*assemble)(Pieces pieces);
};

std::string Collect(absl::FunctionRef<absl::Status(ByteSink)> produce) {
  std::string bytes;
  RequireOk(produce([&](absl::string_view piece) {
    absl::StrAppend(&bytes, piece);
    return absl::OkStatus();
  }));
  return bytes;
}

std::filesystem::path ScratchPath(absl::string_view extension) {
  static const ScratchDirectory directory;
  return directory.path() / absl::StrCat("input", extension);
}

std::filesystem::path Save(absl::string_view extension, absl::string_view bytes) {
  std::filesystem::path path = ScratchPath(extension);
  // Truncating a file would make ext4 flush it.
  std::filesystem::remove(path);
  Require(!(std::ofstream(path) << bytes << std::flush).fail(), "the input can be saved");
  return path;
}

std::string Load(const std::filesystem::path& path) {
  return ToBytes({DType::kI8, Required(ReadFile(path))});
}

// The name and then the contents of each member.
constexpr Container kZip = {
    [](const std::string& file) {
      const Elements bytes = Elements::Own(std::vector<int8_t>(file.begin(), file.end()));
      ZipArchive archive = Required(ZipArchive::Open(bytes.buffer(), nullptr));
      std::vector<std::string> pieces;
      for (const std::string& name : archive.Names()) {
        const std::unique_ptr<ByteSource> member = Required(archive.OpenMember(name));
        std::string contents(member->most_bytes(), '\0');
        RequireOk(member->Read(contents).status());
        pieces.insert(pieces.end(), {name, contents});
      }
      return pieces;
    },
    [](Pieces pieces) {
      std::map<std::string, absl::Cord> members;
      while (!pieces.done()) {
        // libzip's writer takes a name for a C string, and guesses its encoding.
        std::string name(pieces.Take().substr(0, 32));
        std::erase_if(name, [](char c) { return !absl::ascii_isgraph(c); });
        members[name.empty() ? "nameless" : name] = pieces.Take();
      }
      return Collect([&](ByteSink sink) { return WriteZipArchive(members, sink); });
    }};

// What comes before the length of the header, the header, and the data.
template <size_t kStart, typename Length>
constexpr Container kHeaded = {
    [](const std::string& file) {
      Length length = 0;
      file.copy(reinterpret_cast<char*>(&length), sizeof length, kStart);
      const std::string rest = file.substr(kStart + sizeof length);
      return std::vector{file.substr(0, kStart),
                         std::string(absl::StripAsciiWhitespace(rest.substr(0, length))),
                         rest.substr(length)};
    },
    [](Pieces pieces) {
      const absl::string_view start = pieces.Take();
      const absl::string_view header = pieces.Take();
      const auto length = static_cast<Length>(header.size());
      return absl::StrCat(start,
                          absl::string_view(reinterpret_cast<const char*>(&length), sizeof length),
                          header, pieces.Take());
    }};

struct Kind {
  const char* extension;
  std::optional<Container> container;
};

constexpr Kind kMtx = {".mtx"};
constexpr Kind kEdges = {".csv"};
constexpr Kind kNpy = {".npy", kHeaded<8, uint16_t>};
constexpr Kind kNpz = {".npz", kZip};
constexpr Kind kSafetensors = {".safetensors", kHeaded<0, uint64_t>};

ReadOptions OptionsOf(uint8_t switches, uint8_t dtype, bool is_text) {
  ReadOptions options = {.transpose = (switches & kTranspose) != 0,
                         .first_index = switches & kCountFromOne ? 1 : 0,
                         .progress = [](int64_t done, int64_t total) {
                           Require(done >= 0 && done <= total, "progress is within its total");
                         }};
  if (switches & kCast) options.dtype = kDTypes[dtype % kDTypes.size()];
  options.table = is_text && (switches & kTable) != 0;
  if (!is_text && switches & kNameTensor) options.tensor = "matrix.weight";
  if (switches & kStateShape) options.wanted_rows = 2;
  if (switches & kStateShape) options.shape = {5, 7};
  if (switches & kStateColumns) options.edge_columns = {2, 1, 4};
  // The low bits of this byte pick the dtype.
  options.nodes = kNodeKinds[dtype >> 6];
  if ((dtype & 32) != 0) options.header = (dtype & 16) != 0;
  return options;
}

template <const Kind& kKind>
absl::Status Run(absl::string_view input) {
  if (input.size() < 2) return absl::OkStatus();
  const auto switches = static_cast<uint8_t>(input[0]);
  const ReadOptions options = OptionsOf(switches, input[1], &kKind == &kEdges);
  std::string file(input.substr(2));
  if (switches & kAssemble && kKind.container) file = kKind.container->assemble(Pieces(file));

  const absl::StatusOr<Array> array = ReadArray(Save(kKind.extension, file), options);
  if (switches & kAlsoGzipped && !absl::StartsWith(file, "\x1f\x8b")) {
    const std::string gzipped = Collect(
        [&](ByteSink sink) { return Gzip([&](ByteSink inner) { return inner(file); }, sink); });
    const absl::StatusOr<Array> inflated = ReadArray(Save(kKind.extension, gzipped), options);
    Require(RequireClear(inflated.status()).ok() == array.ok(), "gzip changes no verdict");
    if (array.ok()) RequireSame(*inflated, *array, "gzip changes no array");
  }
  RETURN_IF_ERROR(RequireClear(array.status()));
  RequireOk(Canonical::CheckOutline(*array));
  // Only adding duplicates up can show that they overflow.
  const absl::Status verdict = Canonicalize(*array).status();
  const std::string cause = ReasonOf(verdict);
  if (cause != reason::kTooLarge.name && cause != reason::kDTypeMismatch.name) RequireOk(verdict);
  return absl::OkStatus();
}

std::string Seed(uint8_t switches, absl::string_view file) {
  return absl::StrCat(std::string{static_cast<char>(switches), 0}, file);
}

// Each sample that this kind of file can hold.
std::vector<std::string> Written(const std::string& extension) {
  std::vector<std::string> files;
  const std::filesystem::path path = ScratchPath(extension);
  for (const Array& array : SampleArrays()) {
    if (WriteArray(path, array).ok() && ReadArray(path).ok()) files.push_back(Load(path));
  }
  return files;
}

// Ways of the files that other programs write, each as changes to one of ours.
using Changes = std::vector<std::pair<absl::string_view, absl::string_view>>;

// Our writers' files, whole and in pieces, and each variation of them that can still be read.
template <const Kind& kKind>
std::vector<std::string> Seeds(const std::vector<Changes>& variations) {
  std::vector<std::string> seeds = {Seed(0, Written(absl::StrCat(kKind.extension, ".gz"))[0])};
  const auto offer = [&](const std::string& seed) {
    if (Run<kKind>(seed).ok()) seeds.push_back(seed);
  };
  std::vector<std::string> opened;
  for (const std::string& file : Written(kKind.extension)) {
    opened.push_back(kKind.container ? Pieces::Join(kKind.container->take_apart(file)) : file);
    seeds.push_back(Seed(kAlsoGzipped, file));
    seeds.push_back(Seed(kAssemble, opened.back()));
    offer(Seed(kAssemble | kTranspose | kCast, opened.back()));
    offer(Seed(kAssemble | kNameTensor, opened.back()));
  }
  for (const Changes& changes : variations) {
    const size_t before = seeds.size();
    for (const std::string& open : opened) {
      const std::string varied = absl::StrReplaceAll(open, changes);
      if (varied != open) offer(Seed(kAssemble, varied));
    }
    Require(seeds.size() > before, absl::StrCat("a change of ", changes[0].first, " gives a seed"));
  }
  return seeds;
}

std::vector<std::string> MtxSeeds() {
  std::vector<std::string> seeds = Seeds<kMtx>({{{"\n", "\r\n% remark\r\n"}}, {{"\n", "\r"}}});
  // The writer states no symmetry, and has no use for these fields.
  for (const char* rest : {"matrix coordinate pattern symmetric\n3 3 2\n2 1\n1 3\n",
                           "matrix coordinate integer skew-symmetric\n3 3 1\n2 1 +1D1\n",
                           "matrix array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
                           "matrix array real skew-symmetric\n2 2\n-inf\n",
                           "vector coordinate real general\n4 1\n3.0e0 nan\n"}) {
    seeds.push_back(Seed(0, absl::StrCat("\xEF\xBB\xBF%%MatrixMarket ", rest)));
  }
  return seeds;
}

std::vector<std::string> EdgesSeeds() {
  std::vector<std::string> seeds =
      Seeds<kEdges>({{{",", "\t"}, {"source", "A title\nsrc"}},
                     {{",", ";"}, {".", ","}, {"weight", "amount"}},
                     {{",", " "}, {"source", "# From"}, {"\n", " # remark\r\n"}},
                     {{",", "|"}, {"source,target,weight", R"("a"|"b"|"time")"}}});
  seeds.push_back(Seed(0, "0 1 {'weight': 2}\n1 0 {}\n"));
  seeds.push_back(Seed(0, "A title\nwho,whom,sum\n\"#a\",\"b \"\"c\"\"\",1\nd,#a,2\n"));
  seeds.push_back(Seed(0, "007 5000\n5000 99999999999\n"));
  seeds.push_back(Seed(kStateColumns | kStateShape | kCountFromOne, "1,2,x,0.5\n"));
  for (const char* table : {"# a b\n1.0e+00 -2.5e-01\nnan inf\n", ",0,1\n0,1.5,2\n1,3,4\n",
                            "A title;;\r\na;b;c\r\n1,5;\"2\";3\r\n;;\r\n",
                            "0,1\n1.5,2.0\n3.0,4.0\n", "# table: 1 x 2\n1\t2\n"}) {
    seeds.push_back(Seed(kTable | kStateShape | kAlsoGzipped, table));
  }
  return seeds;
}

std::vector<std::string> NpySeeds() {
  return Seeds<kNpy>({{{"False", "True"}, {"'<", "'>"}},
                      {{"|i1", "|b1"}, {"<f2", "<u2"}, {"<f4", "<u4"}, {"<f8", "<u8"}}});
}

// A member's header must keep its length.
std::vector<std::string> NpzSeeds() {
  return Seeds<kNpz>({{{"False", "True "}},
                      {{"<i4", "<u4"}},
                      {{"coo", "dia"},
                       {"row.npy", "offsets.npy"},
                       {"f4', 'fortran_order': False, 'shape': (5,), }",
                        "f4', 'fortran_order': False, 'shape': (5,1),}"}},
                      {{"row.npy", "coords.npy"},
                       {"i8', 'fortran_order': False, 'shape': (5,), }",
                        "i4', 'fortran_order': False, 'shape': (2,5),}"}}});
}

std::vector<std::string> SafetensorsSeeds() {
  // Without its record, a bitmask layer is as compressed-tensors saves it.
  return Seeds<kSafetensors>({{{"sparsewire.packed", "unread"}}});
}

}  // namespace

const FuzzTarget kMtxTarget = {"mtx", MtxSeeds, Run<kMtx>};
const FuzzTarget kEdgesTarget = {"edges", EdgesSeeds, Run<kEdges>};
const FuzzTarget kNpyTarget = {"npy", NpySeeds, Run<kNpy>};
const FuzzTarget kNpzTarget = {"npz", NpzSeeds, Run<kNpz>};
const FuzzTarget kSafetensorsTarget = {"safetensors", SafetensorsSeeds, Run<kSafetensors>};

}  // namespace sparsewire
