// Input past a limit, and input that would cost far more than its size, under caps on memory and
// time.
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>

#include "core/canonical.h"
#include "core/io/gzip.h"
#include "core/io/npy.h"
#include "core/io/npy_header.h"
#include "core/io/safetensors.h"
#include "core/io/zip_archive.h"
#include "proto/wire.h"
#include "sparsewire/v1/catalog.pb.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

using namespace std::string_literals;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr int64_t kMemoryCap = 512 * kMiB;  // AddressSanitizer holds 256 MiB of what was freed.
constexpr rlim_t kCpuSecondsCap = 30;
#else
constexpr int64_t kMemoryCap = 64 * kMiB;
constexpr rlim_t kCpuSecondsCap = 2;
#endif

// The caps count from what the process has used, since a sanitizer reserves terabytes at its start.
[[noreturn]] void ReportUnderCaps(absl::FunctionRef<absl::Status()> work) {
  tbb::task_arena(1).execute([&] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t seconds = std::clock() / CLOCKS_PER_SEC + kCpuSecondsCap;
    for (const auto& [resource, cap] :
         {std::pair(RLIMIT_AS, pages * getpagesize() + kMemoryCap), {RLIMIT_CPU, seconds}}) {
      const rlimit limit = {cap, cap};
      if (setrlimit(resource, &limit) != 0) _exit(EXIT_FAILURE);
    }
    const absl::Status outcome = CatchBadAlloc(work);
    std::fputs(outcome.ok() ? "accepted" : outcome.ToString().c_str(), stderr);
  });
  _exit(EXIT_SUCCESS);
}

std::string Repeated(absl::string_view text, int64_t times) {
  std::string all;
  while (times-- > 0) absl::StrAppend(&all, text);
  return all;
}

std::string Collect(absl::FunctionRef<absl::Status(ByteSink)> produce) {
  absl::Cord bytes;
  EXPECT_OK(produce([&](absl::string_view piece) {
    bytes.Append(piece);
    return absl::OkStatus();
  }));
  return std::string(bytes);
}

std::string Gzipped(const std::string& bytes) {
  return Collect([&](ByteSink sink) { return Gzip([&](ByteSink in) { return in(bytes); }, sink); });
}

// Inflates to `start` and then that many mebibytes of `filler`.
std::string Bomb(const std::string& start, absl::string_view filler, int64_t mebibytes = 1024) {
  return Gzipped(start) + Repeated(Gzipped(Repeated(filler, kMiB / filler.size())), mebibytes);
}

// Shares one mebibyte.
absl::Cord Zeros(int64_t bytes) {
  const absl::Cord piece(std::string(kMiB, '\0'));
  absl::Cord all;
  while (std::ssize(all) < bytes) all.Append(piece);
  return all;
}

std::string LengthOf(int64_t bytes) { return {reinterpret_cast<char*>(&bytes), sizeof bytes}; }

class UnderCaps : public ScratchFiles {
 protected:
  // `work` runs in a child process, and must end with a status that has this text.
  static void Expect(const std::string& outcome, absl::FunctionRef<absl::Status()> work) {
    EXPECT_EXIT(ReportUnderCaps(work), testing::ExitedWithCode(EXIT_SUCCESS),
                testing::HasSubstr(outcome));
  }

  void ExpectOfFile(const std::string& outcome, const std::string& name, const std::string& bytes,
                    const ReadOptions& options = {}) {
    const std::filesystem::path path = Save(name, bytes);
    Expect(outcome, [&] { return ReadArray(path, options).status(); });
  }

 private:
  // A process with threads cannot fork safely.
  const tbb::global_control one_thread_{tbb::global_control::max_allowed_parallelism, 1};
};

TEST_F(UnderCaps, WorkThatTakesTooMuchMemoryFails) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer ends the process when an allocation fails";
#endif
  Expect("too little memory", [] {
    Buffer::Allocate(2 * kMemoryCap);
    return absl::OkStatus();
  });
}

TEST_F(UnderCaps, CountsThatAFileCannotBackAreRefused) {
  const std::string mtx = "%%MatrixMarket matrix coordinate real general\n";
  const std::string npy = SerializeNpyHeader({"<f8", false, {kMaxExtent}});
  const std::string tensor =
      R"({"a":{"dtype":"I8","shape":[2000000000],"data_offsets":[0,2000000000]}})";
  for (const std::string gz : {"", ".gz"}) {
    const auto expect = [&](const char* outcome, const char* name, const std::string& bytes) {
      ExpectOfFile(outcome, name + gz, gz.empty() ? bytes : Gzipped(bytes));
    };
    expect("too short to hold them", "a.mtx", mtx + "9 9 2147483647\n");
    expect("an entry count from 0 to 2147483647", "a.mtx", mtx + "9 9 2147483648\n");
    expect("shape[0] is 2147483648", "a.csv", "# shape: 2147483648 x 1\n0,0\n");
    expect("too short for its shape", "a.npy", npy);
    expect("header claims 4294967295 bytes", "a.npy", "\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s);
    expect("header claims 99999999 bytes", "a.safetensors", LengthOf(99'999'999) + "{}");
    expect("cut short", "a.safetensors", LengthOf(tensor.size()) + tensor);
  }
}

TEST_F(UnderCaps, AGzipBombIsInflatedOnlyToItsFirstFault) {
  const std::string mtx = "%%MatrixMarket matrix coordinate pattern general\n1 1 1\n";
  ExpectOfFile("more entries than the 1 declared", "a.mtx.gz", Bomb(mtx, "1 1\n"));
  ExpectOfFile("the line is longer than", "a.mtx.gz", Bomb(mtx, " "));
  ExpectOfFile("the line is longer than", "a.csv.gz", Bomb("0,1\n", "1"));
  ExpectOfFile("too long for its shape", "a.npy.gz", Bomb(SerializeNpyHeader({"<f8"}), "0"));
  ExpectOfFile("the header claims", "a.safetensors.gz", Bomb(LengthOf(100'000'001), " "));
  ExpectOfFile("not a JSON object", "a.safetensors.gz", Bomb("", "\0"s));
  ExpectOfFile("goes on past its last tensor", "a.safetensors.gz", Bomb(LengthOf(2) + "{}", "0"));
}

TEST_F(UnderCaps, AZipBombInAnyMemberIsRefusedOnItsHeader) {
  constexpr int64_t kCount = 64 * kMiB / 8;
  const absl::Cord two = SerializeNpy(Tensor::Flat(Elements::Own<int64_t>({1, 1})));
  const auto expect = [&](const char* outcome, const char* format, const char* member,
                          const std::vector<int64_t>& shape) {
    std::map<std::string, absl::Cord> members = {{"format.npy", SerializeNpy(format)}};
    for (const char* key : {"shape", "data", "indices", "indptr", "offsets"}) {
      members[key + ".npy"s] = two;
    }
    members[member] = SerializeNpyHeader({"<i8", false, shape});
    members[member].Append(Zeros(8 * kCount));
    ExpectOfFile(outcome, "a.npz",
                 Collect([&](ByteSink sink) { return WriteZipArchive(members, sink); }));
  };
  expect("shape.npy has 8388608 extents", "csr", "shape.npy", {kCount});
  expect("column_indices has 2 elements, but needs 8388608", "csr", "data.npy", {kCount});
  expect("offsets has 8388608 elements, but needs 2", "csc", "indptr.npy", {kCount});
  expect("coords.npy is 2 x 4194304", "coo", "coords.npy", {2, kCount / 2});
  expect("data.npy has 8388608 diagonals", "dia", "data.npy", {kCount, 1});
}

TEST_F(UnderCaps, JsonThatWouldSwellIsRefusedBeforeItIsBuilt) {
  for (const auto& [outcome, start, filler] :
       {std::tuple("a list of lists", "{'a':", "["),
        {"a list of lists or of objects", "{'a':[", "{},"},
        {"nests more than 8 objects", "", "{'a':"},
        {"a list of more than 64 elements", "{'a':[", "0,"}}) {
    std::string text = start + Repeated(filler, 4 * kMiB / std::strlen(filler));
    std::ranges::replace(text, '\'', '"');
    ExpectOfFile(outcome, "a.safetensors", LengthOf(std::ssize(text)) + text);
    ExpectOfFile(outcome, "a.safetensors",
                 std::string(SerializeSafetensors({.metadata = {{"sparsewire.packed", text}}})));
  }
}

TEST_F(UnderCaps, AnEdgeListGivesUpOnLongLinesOfText) {
  const std::string line = Repeated("a,b;c|d\te ", 25'000) + "\n";
  ExpectOfFile("so it is no edge", "a.csv.gz", Repeated(Gzipped(line), 100));
  const std::string widest = "a,b" + Repeated(",1", 1000) + "\n";
  ExpectOfFile("accepted", "a.csv", Repeated(widest, 100));
}

TEST_F(UnderCaps, AnItemThatMillionsShareIsNotWrittenOutForEach) {
  Array shared = Coo(1, 1, std::vector<Entry>(500, {0, 0, 1}));
  shared.batch = kMaxItems;
  shared.batch_stride = 0;
  Expect("accepted", [&] { return WriteArray(Path("a.safetensors"), shared); });
  Expect("accepted", [&] { return ReadArray(Path("a.safetensors")).status(); });
  Expect("a batch cannot be transposed",
         [&] { return ReadArray(Path("a.safetensors"), {.transpose = true}).status(); });
}

TEST_F(UnderCaps, EmptyRowsCostAReaderNothing) {
  const std::string banner = "%%MatrixMarket matrix ";
  for (const char* rest : {"coordinate real general\n2147483647 2147483647 1\n1 1 1\n",
                           "array real general\n0 2147483647\n"}) {
    ExpectOfFile("accepted", "a.mtx", banner + rest, {.transpose = true});
  }
  ExpectOfFile("accepted", "a.csv", "0,2147483646\n", {.transpose = true});
}

TEST_F(UnderCaps, RowsAndItemsThatHoldNothingAreNotVisited) {
  Array items = Coo(0, 1, {});
  items.batch = kMaxItems;
  const Array rows =
      GroupedArray({kMaxExtent, 0, 4, DType::kF16, GroupLayout::kBitmask}, {DType::kF16, {}}, {});
  Expect("accepted", [&] {
    for (int round = 0; round < 100; ++round) {
      RETURN_IF_ERROR(Canonical::From(items).status());
      RETURN_IF_ERROR(Canonical::From(rows).status());
    }
    return absl::OkStatus();
  });
}

TEST_F(UnderCaps, ABatchPastItsLimitsIsRefused) {
  const auto expect = [](const char* outcome, int64_t batch, int64_t rows, int entries) {
    Array shared = Coo(rows, 1, std::vector<Entry>(entries, {0, 0, 1}));
    shared.batch = batch;
    shared.batch_stride = 0;
    Expect(outcome, [&] { return Canonical::From(shared).status(); });
  };
  expect("between 0 and 4194304 items", kMaxItems + 1, 1, 1);
  expect("together they may have at most 2147483647", kMaxItems, 512, 1);
  expect("512 elements for each item", kMaxItems, 1, 512);
}

TEST_F(UnderCaps, AMessagePastItsLimitsIsRefusedUnread) {
  const auto expect = [](const char* outcome, const std::string& start, const absl::Cord& rest) {
    absl::Cord wire = rest;
    wire.Prepend(start);
    v1::PutRequest request;
    Expect(outcome, [&] { return ParseMessage(wire, request).status(); });
  };
  const std::string gibibyte = "\x80\x80\x80\x80\x04";
  expect("more than 16777216 bytes", "\x0a" + gibibyte, Zeros(kGiB));
  expect("more than 64 elements", Repeated("\x7a\x00"s, 65), Zeros(kGiB));
  expect("cut short", "\x7a" + gibibyte, {});
  expect("is not protobuf", "", Zeros(kGiB));
}

}  // namespace
}  // namespace sparsewire
