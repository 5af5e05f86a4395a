#include <cmath>
#include <cstring>

#include "absl/strings/str_replace.h"
#include "core/io/npy.h"
#include "core/io/npy_header.h"
#include "core/io/safetensors.h"
#include "core/io/zip_archive.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename T>
std::string BytesOf(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

using Files = ScratchFiles;

TEST_F(Files, AreReplacedWholeAndKeepTheirPermissions) {
  fs::permissions(Save("a", "old and long"), fs::perms::owner_all);
  ASSERT_OK(WriteFile(Path("a"), absl::Cord("new")));
  EXPECT_EQ(Contents("a"), "new");
  EXPECT_EQ(fs::status(Path("a")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Files, AreLeftAsTheyWereByAFailedWrite) {
  const auto fail_halfway = [](ByteSink sink) {
    RETURN_IF_ERROR(sink("half"));
    return absl::AbortedError("stop");
  };
  EXPECT_TRUE(absl::IsAborted(WriteFile(Save("old", "kept"), fail_halfway)));
  EXPECT_TRUE(absl::IsAborted(WriteFile(Path("new"), fail_halfway)));
  EXPECT_EQ(Contents("old"), "kept");
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Files, AreWrittenThroughASymbolicLink) {
  fs::create_symlink(Save("target", "old"), Path("link"));
  Save("link", "new");
  EXPECT_TRUE(fs::is_symlink(Path("link")));
  EXPECT_EQ(Contents("target"), "new");
}

TEST_F(Files, ThatAreMissingOrNotRegularAreNamedInTheError) {
  for (const absl::Status& status :
       {ReadFile(Path("no/a.npy")).status(), ReadArray(Path("no/a.npy")).status(),
        WriteFile(Path("no/a.npy"), absl::Cord())}) {
    EXPECT_TRUE(absl::IsNotFound(status));
    EXPECT_THAT(std::string(status.message()), HasSubstr("no/a.npy"));
  }
  fs::create_directory(Path("d.npy"));
  EXPECT_THAT(ReadFile(Path("d.npy")), IsRefused("is not a regular file"));
  EXPECT_THAT(ReadArray(Path("d.npy")), IsRefused("is not a regular file"));
  EXPECT_THAT(WriteFile(Path("d.npy"), absl::Cord()), IsRefused("is not a regular file"));
}

TEST_F(Files, NeedAnExtensionThatSuitsTheArray) {
  EXPECT_THAT(ReadArray(Save("a.xls", "1")), IsRefused("must end in .mtx or .npz or .npy"));
  EXPECT_THAT(WriteArray(Path("a.npy"), Coo(1, 1, {})), IsRefused("for a sparse matrix"));
  EXPECT_THAT(CheckExtension("a.npz", Format::kDense), IsRefused("for a dense matrix"));
  for (const char* name : {"a.mtx", "a.npz", "a.safetensors", "a.csv.gz"}) {
    EXPECT_THAT(WriteArray(Path(name), Coo(1, 1, {{0, 5, 1}})),
                Fails(reason::kIndexOutOfRange, name));
  }
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Files, KeepTheFormatOfAnArrayWhereTheyCan) {
  EXPECT_EQ(UsualFormat("a.NPZ", Format::kCsc), Format::kCsc);
  EXPECT_EQ(UsualFormat("a.npz", Format::kDense), Format::kCsr);
  EXPECT_EQ(UsualFormat("a.npy.gz", Format::kCoo), Format::kDense);
  EXPECT_EQ(UsualFormat("a.mtx", Format::kDense), Format::kDense);
}

class Npy : public ScratchFiles {
 protected:
  absl::StatusOr<Array> ReadRaw(const std::string& dictionary, const std::string& data,
                                char version = 1, std::optional<DType> dtype = {}) {
    const std::string length = BytesOf<size_t>({dictionary.size()}).substr(0, version == 1 ? 2 : 4);
    return ReadArray(Save("a.npy", "\x93NUMPY"s + version + '\0' + length + dictionary + data),
                     {.dtype = dtype});
  }
  absl::StatusOr<Array> Read(const std::string& descr, const std::string& shape,
                             const std::string& data, std::optional<DType> dtype = {}) {
    return ReadRaw("{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + ", }\n",
                   data, 1, dtype);
  }
  std::vector<double> ReadPair(const std::string& descr, const std::string& data) {
    const Array array = Must(Read(descr, "(2,)", data));
    EXPECT_EQ(array.dtype(), DType::kF64) << descr;
    return ToDoubles(array.values);
  }
};

TEST_F(Npy, ReadsBigEndianFloatsInFortranOrder) {
  std::string data = BytesOf<float>({6, 5, 4, 3, 2, 1});
  std::ranges::reverse(data);
  const Array array =
      Must(ReadRaw("{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3)}", data));
  EXPECT_EQ(array.dtype(), DType::kF32);
  EXPECT_EQ(RowsOf(array), (Rows{{1, 3, 5}, {2, 4, 6}}));
}

TEST_F(Npy, ReadsEveryVersionWithKeysInAnyOrderAndNoPadding) {
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(RowsOf(ReadRaw(R"({"shape":(1L,2L),"fortran_order":False,"descr":"<f8"})",
                             BytesOf<double>({1, 2}), version)),
              (Rows{{1, 2}}));
  }
  EXPECT_THAT(ReadRaw("{}", "", 4), IsRefused(".npy version 4.0 is not supported"));
}

TEST_F(Npy, LoadsIntegersAndBooleansAsF64) {
  EXPECT_THAT(ReadPair("|b1", "\0\x02"s), ElementsAre(0, 1));
  EXPECT_THAT(ReadPair("|i1", "\xFF\x7F"), ElementsAre(-1, 127));
  EXPECT_THAT(ReadPair("|u1", "\xFF\x7F"), ElementsAre(255, 127));
  EXPECT_THAT(ReadPair(">i2", "\xFF\xFE\x01\x02"), ElementsAre(-2, 258));
  EXPECT_THAT(ReadPair("<u2", BytesOf<uint16_t>({65535, 1})), ElementsAre(65535, 1));
  EXPECT_THAT(ReadPair("=i4", BytesOf<int32_t>({-7, 1})), ElementsAre(-7, 1));
  EXPECT_THAT(ReadPair("<u4", BytesOf<uint32_t>({~0U, 1})), ElementsAre(4294967295, 1));
  EXPECT_THAT(ReadPair("<i8", BytesOf<int64_t>({-(1L << 40), 1})), ElementsAre(-0x1p40, 1));
  EXPECT_THAT(ReadPair("<u8", BytesOf<uint64_t>({1UL << 63, 1})), ElementsAre(0x1p63, 1));
}

TEST_F(Npy, KeepsHalvesAndKeepsInt8OnRequest) {
  const Array halves = Must(Read("<f2", "(2,)", BytesOf<uint16_t>({0xC100, 0x7BFF})));
  EXPECT_EQ(halves.dtype(), DType::kF16);
  EXPECT_THAT(ToDoubles(halves.values), ElementsAre(-2.5, 65504));
  EXPECT_EQ(Must(Read("|i1", "(1,)", "\xFF", DType::kI8)).values.As<int8_t>()[0], -1);
}

TEST_F(Npy, SwapsEachHalfOfABigEndianComplexNumber) {
  std::string data = BytesOf<float>({2, 1});
  std::ranges::reverse(data);
  EXPECT_EQ(Must(Read(">c8", "(1,)", data)).values.As<Complex<float>>()[0], Complex<float>(1, 2));
}

TEST_F(Npy, ReadsThreeAxesInFortranOrderAsABatch) {
  const Dense batch =
      Must(Dense::From(Must(ReadRaw("{'descr': '<f8', 'fortran_order': True, 'shape': (2, 2, 2)}",
                                    BytesOf<double>({1, 2, 3, 4, 5, 6, 7, 8})))));
  EXPECT_EQ(batch.batch(), 2);
  EXPECT_EQ(ToRows(batch.view(1)), (Rows{{2, 6}, {4, 8}}));
}

TEST_F(Npy, WritesIntegerResultsButRefusesBf16) {
  ASSERT_OK(WriteArray(Path("a.npy"), {.shape = {1}, .values = Elements::Own<int32_t>({-7})}));
  EXPECT_THAT(Contents("a.npy"), HasSubstr("'<i4'"));
  EXPECT_THAT(WriteArray(Path("a.npy"), DenseOf({{1}}, DType::kBF16).array()),
              Fails(reason::kDTypeMismatch, "write .safetensors"));
  EXPECT_EQ(RowsOf(ReadArray(Path("a.npy"))), (Rows{{-7}}));
}

TEST_F(Npy, RoundsToAGivenDtypeButRefusesToOverflow) {
  const Array array = Must(Read("<f8", "(2,)", BytesOf<double>({0.1, INFINITY}), DType::kF32));
  EXPECT_THAT(ToDoubles(array.values), ElementsAre(0.1F, INFINITY));
  EXPECT_THAT(Read("<f8", "(2,)", BytesOf<double>({1, 1e300}), DType::kF32),
              Fails(reason::kDTypeMismatch, "values[1] is 1e+300, which f32 cannot hold"));
}

TEST_F(Npy, ReadsAScalarAndAnEmptyArray) {
  EXPECT_THAT(Must(Read("<f8", "()", BytesOf<double>({3}))).shape, ElementsAre(1));
  EXPECT_THAT(Must(Read("<i4", "(0, 5)", "")).shape, ElementsAre(0, 5));
}

TEST_F(Npy, RefusesWhatIsNotAnArrayOfNumbers) {
  EXPECT_THAT(Read("|O", "(1,)", "pickle"), IsRefused("a.npy\": the array holds pickled"));
  EXPECT_THAT(Read("<U3", "(0,)", ""), IsRefused("the element type \"<U3\" is not supported"));
  EXPECT_THAT(Read("<f8", "(0, 1, 1, 1)", ""), IsRefused("the array has 4 extents"));
  EXPECT_THAT(ReadRaw("{'descr': [('a', '<f8')]}", ""), IsRefused("records"));
}

TEST_F(Npy, RefusesDataThatDoesNotFitTheShape) {
  EXPECT_THAT(Read("<f4", "(2,)", "1234567"), IsRefused("too short for its shape, 2,"));
  EXPECT_THAT(Read("<f4", "(2,)", "123456789"), IsRefused("too long for its shape, 2,"));
  EXPECT_THAT(Read("<f8", "(4294967296, 4294967296)", ""), IsRefused("too short"));
  EXPECT_THAT(Read("<f8", "(0, 4294967296)", ""), Fails(reason::kTooLarge, "shape[1]"));
}

TEST_F(Npy, RefusesABrokenHeader) {
  for (const char* shape : {"(-1,)", "(1", "(1 2)", "1", "(1,), 'shape': (1,)", "(), 'more': 1"}) {
    EXPECT_THAT(Read("<f8", shape, ""), IsRefused("the header must give descr")) << shape;
  }
  EXPECT_THAT(ReadRaw("{'descr': '<f8'}", ""), IsRefused("the header must give descr"));
  EXPECT_THAT(ReadArray(Save("a.npy", "1.0 2.0\n")), IsRefused("does not start as a .npy does"));
  EXPECT_THAT(ReadArray(Save("a.npy", "\x93NUMPY\1\0\x40\0{"s)), IsRefused("ends inside"));
  EXPECT_THAT(ReadArray(Save("a.npy", "\x93NUMPY\2\0\0\0\0\xF0"s)), IsRefused("header claims"));
}

TEST_F(Npy, WritesAVectorAsNumPyDoes) {
  ASSERT_OK(WriteArray(Path("a.npy"), {.shape = {2}, .values = Numbers(DType::kF32, {1, 2})}));
  std::string header =
      "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }"s;
  header.resize(127, ' ');
  EXPECT_EQ(Contents("a.npy"), header + "\n" + BytesOf<float>({1, 2}));
}

TEST_F(Npy, RoundTripsEveryLayoutPlainAndGzipped) {
  for (const Layout& layout : {Layout::RowMajor(5, 3), Layout::ColumnMajor(300, 90),
                               Layout{4, 3, 7, 2}, Layout{4, 3, 0, 1}, Layout::RowMajor(2, 0)}) {
    for (const auto& [name, dtype] : {std::pair("a.npy", DType::kF32), {"a.npy.gz", DType::kF64}}) {
      const Dense dense = RandomDense(layout, dtype, 3);
      ASSERT_OK(WriteArray(Path(name), dense.array()));
      const Array read = Must(ReadArray(Path(name)));
      EXPECT_EQ(read.dtype(), dtype);
      EXPECT_EQ(RowsOf(read), ToRows(dense.view()));
    }
  }
}

class Npz : public ScratchFiles {
 protected:
  using Members = std::map<std::string, absl::Cord>;

  static absl::Cord Indices(const std::vector<int64_t>& numbers) {
    return SerializeNpy(Tensor::Flat(Elements::Own(numbers)));
  }
  static absl::Cord Data(const std::vector<int64_t>& shape, const std::vector<double>& numbers) {
    return SerializeNpy({shape, Numbers(DType::kF64, numbers)});
  }

  // The archive of a 2 x 3 CSR matrix, with `changes` in place of its members or beside them.
  static std::string Archive(Members changes) {
    changes.insert({{"format.npy", SerializeNpy("csr")},
                    {"shape.npy", Indices({2, 3})},
                    {"indptr.npy", Indices({0, 1, 2})},
                    {"indices.npy", Indices({2, 0})},
                    {"data.npy", Data({2}, {5, 6})}});
    std::string bytes;
    EXPECT_OK(WriteZipArchive(changes, [&](absl::string_view piece) {
      absl::StrAppend(&bytes, piece);
      return absl::OkStatus();
    }));
    return bytes;
  }
  absl::StatusOr<Array> ReadBytes(const std::string& bytes) {
    return ReadArray(Save("a.npz", bytes));
  }
  absl::StatusOr<Array> Read(const Members& changes) { return ReadBytes(Archive(changes)); }

  const Rows matrix_ = {{0, 0, 5}, {6, 0, 0}};
};

TEST_F(Npz, ReadsWhatOldAndNewSciPyWrite) {
  const absl::Cord unicode(SerializeNpyHeader({.descr = "<U3"}) + "c\0\0\0s\0\0\0r\0\0\0"s);
  EXPECT_EQ(RowsOf(Read({{"format.npy", unicode}})), matrix_);
  EXPECT_EQ(RowsOf(Read(
                {{"format.npy", SerializeNpy("coo")}, {"coords.npy", Data({2, 2}, {0, 1, 2, 0})}})),
            matrix_);
  EXPECT_EQ(RowsOf(Read({{"shape.npy", Indices({3})}, {"indptr.npy", Indices({0, 2})}})),
            (Rows{{6}, {0}, {5}}));
  EXPECT_EQ(RowsOf(Read({{"indptr.npy", Indices({0, 1, 1})}})), (Rows{{0, 0, 5}, {0, 0, 0}}));
}

TEST_F(Npz, ReadsZip64MarkersInPlaceOfLocalSizes) {
  std::string bytes = Archive({});
  constexpr size_t kLocalSizes = 18;
  for (size_t at = 0; (at = bytes.find("PK\3\4", at)) != std::string::npos; ++at) {
    bytes.replace(at + kLocalSizes, 8, 8, '\xFF');
  }
  EXPECT_EQ(RowsOf(ReadBytes(bytes)), matrix_);
}

TEST_F(Npz, TakesTheShapeOfBlocksFromTheirDataInEitherOrder) {
  const absl::Cord data(SerializeNpyHeader({"<f8", true, {1, 2, 3}}) +
                        BytesOf<double>({1, 2, 3, 4, 5, 6}));
  const Array array = Must(Read({{"format.npy", SerializeNpy("bsr")},
                                 {"indptr.npy", Indices({0, 1})},
                                 {"indices.npy", Indices({0})},
                                 {"data.npy", data}}));
  EXPECT_THAT(array.block_shape, ElementsAre(2, 3));
  EXPECT_EQ(RowsOf(array), (Rows{{1, 3, 5}, {2, 4, 6}}));
}

TEST_F(Npz, ReadsDiagonalsWithoutTheirZerosOrWhatFallsOutside) {
  const Array array =
      Must(Read({{"format.npy", SerializeNpy("dia")},
                 {"offsets.npy", Indices({1, -1, 0, INT64_MIN})},
                 {"data.npy", Data({4, 3}, {9, 1, 2, 3, 9, 9, 0, 4, 9, 9, 9, 9})}}));
  EXPECT_EQ(array.values.size(), 4);
  EXPECT_EQ(RowsOf(array), (Rows{{0, 1, 0}, {3, 4, 2}}));
}

TEST_F(Npz, NamesTheFaultOfAnArchive) {
  const auto boast = [&](int64_t count) {
    return Read({{"data.npy", absl::Cord(SerializeNpyHeader({"<f8", false, {count}}))}});
  };
  EXPECT_THAT(boast(2), IsRefused("data.npy: the file is too short"));
  EXPECT_THAT(boast(1L << 40), Fails(reason::kTooLarge, "values has 1099511627776 elements"));
  EXPECT_THAT(Read({{"data.npy", Data({1, 2}, {5, 6})}}), IsRefused("has 2 extents, but needs 1"));
  EXPECT_THAT(Read({{"format.npy", SerializeNpy("lil")}}), IsRefused(R"(format.npy is "lil")"));
  EXPECT_THAT(Read({{"format.npy", SerializeNpy("2:4")}}), IsRefused(R"(format.npy is "2:4")"));
  EXPECT_THAT(Read({{"format.npy", SerializeNpy("coo")}}),
              IsRefused("row.npy: the archive has no"));
  EXPECT_THAT(Read({{"shape.npy", Indices({2, -3})}}), Fails(reason::kInvalidShape, "-3"));
  EXPECT_THAT(Read({{"indices.npy", Indices({3, 0})}}), Fails(reason::kIndexOutOfRange, "a.npz"));
  const std::string bytes = Archive({});
  EXPECT_THAT(ReadBytes(absl::StrReplaceAll(bytes, {{"format.", "matrix."}})),
              IsRefused("no format.npy"));
  EXPECT_THAT(ReadBytes(absl::StrReplaceAll(bytes, {{"indptr.", "format."}})),
              IsRefused("two members named"));
  EXPECT_THAT(ReadBytes(bytes.substr(0, bytes.size() / 2)), IsRefused("zip data cannot be read"));
  std::string damaged = bytes;
  constexpr size_t kChecksum = 16;
  damaged[damaged.find("PK\1\2") + kChecksum] ^= 1;
  EXPECT_THAT(ReadBytes(damaged), IsRefused("data.npy: the zip data cannot be read: CRC"));
}

class SafetensorsArray : public ScratchFiles {
 protected:
  absl::StatusOr<Array> Read(const Safetensors& contents) {
    return ReadArray(Save("a.safetensors", std::string(SerializeSafetensors(contents))));
  }

  const Tensor row_ = {{1, 2}, Numbers(DType::kBF16, {1, 2})};
};

TEST_F(SafetensorsArray, IsTheOnlyTensorWhateverItsName) {
  EXPECT_EQ(RowsOf(Read({{{"fc.weight", row_}}, {{"format", "pt"}}})), (Rows{{1, 2}}));
  EXPECT_THAT(Read({{{"a", row_}, {"b", row_}}}), IsRefused(R"(the file has 2: "a", "b")"));
}

TEST_F(SafetensorsArray, NamesTheFaultOfItsMetadata) {
  const auto with = [&](const std::map<std::string, std::string>& metadata) {
    return Read({{{"values", row_}}, metadata});
  };
  EXPECT_THAT(with({{"sparsewire.format", "ell"}}), IsRefused(R"(sparsewire.format is "ell")"));
  EXPECT_THAT(with({{"sparsewire.format", "coo"}}), IsRefused("and sparsewire.shape"));
  EXPECT_THAT(with({{"sparsewire.format", "coo"}, {"sparsewire.shape", "2x2"}}),
              IsRefused("must be two whole numbers"));
  EXPECT_THAT(with({{"sparsewire.complex", "pairs"}}), IsRefused("F32 or F64"));
}

Buffer BufferOf(const std::string& bytes) {
  Buffer buffer = Buffer::Allocate(std::ssize(bytes));
  std::memcpy(buffer.data(), bytes.data(), bytes.size());
  return buffer;
}

absl::StatusOr<Safetensors> Parse(const std::string& header, const std::string& data = "") {
  return ParseSafetensors(BufferOf(BytesOf<uint64_t>({header.size()}) + header + data));
}

std::string Entry(const char* name, const char* shape, const char* offsets) {
  return absl::StrCat("\"", name, R"(":{"dtype":"F32","shape":)", shape, R"(,"data_offsets":)",
                      offsets, "}");
}

TEST(SafetensorsFile, RoundTripsWithoutCopyingATensor) {
  const Safetensors contents = {.tensors = {{"a", {{3}, Numbers(DType::kF32, {1, 2, 3})}},
                                            {"b", {{}, Numbers(DType::kF64, {4})}},
                                            {"c\"\n", {{1, 2}, Elements::Own<int64_t>({5, 6})}},
                                            {"empty", {{0, 9}, Elements::Own<int32_t>({})}}},
                                .metadata = {{"format", "1"}}};
  const Buffer file = BufferOf(std::string(SerializeSafetensors(contents)));
  const Safetensors read = Must(ParseSafetensors(file));
  EXPECT_EQ(read.metadata, contents.metadata);
  ASSERT_EQ(read.tensors.size(), contents.tensors.size());
  for (const auto& [name, tensor] : contents.tensors) {
    const Tensor& copy = read.tensors.at(name);
    EXPECT_EQ(copy.shape, tensor.shape);
    EXPECT_EQ(copy.dtype(), tensor.dtype());
    EXPECT_EQ(ToDoubles(copy.elements), ToDoubles(tensor.elements));
    EXPECT_GT(copy.elements.data(), file.data());
    EXPECT_LE(copy.elements.data(), file.data() + file.size());
  }
}

TEST(SafetensorsFile, SerializesALargeTensorByReference) {
  const Elements large = Elements::Own(std::vector<float>(10'000));
  const absl::Cord bytes = SerializeSafetensors({.tensors = {{"a", {{10'000}, large}}}});
  const absl::Cord data = bytes.Subcord(bytes.size() - large.bytes(), large.bytes());
  EXPECT_EQ(static_cast<const void*>((*data.chunk_begin()).data()), large.data());
}

TEST(SafetensorsFile, AlignsDataThatFollowsAHeaderOfAnyLength) {
  for (const char* padding : {"", " ", "  ", "   "}) {
    const Safetensors read = Must(
        Parse("{" + Entry("a", "[2,2]", "[0,16]") + "}" + padding, BytesOf<float>({1, 2, 3, 4})));
    const Elements& elements = read.tensors.at("a").elements;
    EXPECT_EQ(reinterpret_cast<uintptr_t>(elements.data()) % sizeof(float), 0);
    EXPECT_THAT(ToDoubles(elements), ElementsAre(1, 2, 3, 4));
  }
}

TEST(SafetensorsFile, NamesTheRuleThatIsBroken) {
  const std::string first = Entry("a", "[1]", "[0,4]") + ",";
  const std::pair<std::string, const char*> cases[] = {
      {Entry("a", "[2,2]", "[0,8]"), "tensor \"a\": data_offsets span 8 bytes, but its shape"},
      {Entry("a", "[4611686018427387906]", "[0,8]"), "data_offsets span 8 bytes"},
      {Entry("a", "[-2]", "[0,8]"), "shape must be a list of non-negative integers"},
      {Entry("a", "[2.0]", "[0,8]"), "shape must be a list of non-negative integers"},
      {Entry("a", "[2]", "[8,0]"), "data_offsets must be [begin, end]"},
      {Entry("a", "[1]", "[0,4]"), "the tensors take 4 bytes, but 8 follow"},
      {Entry("a", "[3]", "[0,12]"), "the tensors take 12 bytes, but 8 follow"},
      {Entry("a", "[1]", "[4,8]"), "begins at byte 4, but the data before it ends at 0"},
      {first + Entry("b", "[2]", "[0,8]"), "begins at byte 0, but the data before it ends at 4"},
      {first + Entry("a", "[1]", "[4,8]"), "repeats the key \"a\""},
      {R"("__metadata__":{"k":"1","k":"2"})", "repeats the key \"k\""},
      {R"("__metadata__":{"k":1})", "must map strings to strings"},
      {R"("a":{"dtype":"STRING"})", "dtype \"STRING\" is not supported"},
      {R"("a":{"dtype":"F8_E4M3","shape":[8],"data_offsets":[0,8]})", "\"F8_E4M3\" is not"},
      {R"("a":7)", "dtype must be a string"},
      {R"("a")", "not a JSON object"},
  };
  for (const auto& [entries, fault] : cases) {
    EXPECT_THAT(Parse("{" + entries + "}", "12345678"), Fails(reason::kInvalidFile, fault));
  }
  EXPECT_THAT(Parse(" {}"), Fails(reason::kInvalidFile, "not a JSON object"));
  EXPECT_THAT(ParseSafetensors(BufferOf("short")), Fails(reason::kInvalidFile, "too few"));
  EXPECT_THAT(ParseSafetensors(BufferOf(BytesOf<int64_t>({-1}) + "{}")),
              Fails(reason::kInvalidFile, "the header claims"));
}

}  // namespace
}  // namespace sparsewire
