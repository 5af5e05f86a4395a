#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class MatrixMarket : public ScratchFiles {
 protected:
  absl::StatusOr<Array> ReadText(const std::string& text, std::optional<DType> dtype = {}) {
    return ReadArray(Save("a.mtx", text), {.dtype = dtype});
  }
  absl::StatusOr<Array> Read(const std::string& kind, const std::string& body,
                             std::optional<DType> dtype = {}) {
    return ReadText("%%MatrixMarket matrix " + kind + "\n" + body, dtype);
  }
  absl::StatusOr<Array> ReadGeneral(const std::string& body, std::optional<DType> dtype = {}) {
    return Read("coordinate real general", body, dtype);
  }
};

// Long enough to fill several of the reader's windows. Entry i is on line 3 + i + i / 1000.
std::string LongBody(int64_t entries) {
  std::string body = absl::StrCat(entries, " 7 ", entries, "\n");
  for (int64_t i = 0; i < entries; ++i) {
    absl::StrAppend(&body, i + 1, " ", i % 7 + 1, std::string(i % 150 + 1, ' '), i, ".5\n");
    if (i % 1000 == 999) body += i % 2000 == 999 ? "\n" : "% a comment\n";
  }
  return body;
}

TEST_F(MatrixMarket, KeepsEntriesInFileOrderWithTheirDuplicates) {
  const Array array = Must(ReadGeneral("2 3 3\n2 3 1.5\n1 1 -2\n2 3 4\n"));
  EXPECT_EQ(array.format, Format::kCoo);
  EXPECT_THAT(ToDoubles(array.values), ElementsAre(1.5, -2, 4));
  EXPECT_EQ(RowsOf(array), (Rows{{-2, 0, 0}, {0, 0, 5.5}}));
}

TEST_F(MatrixMarket, LoadsEveryFieldAsF64UnlessADtypeIsGiven) {
  for (const std::string field : {"real", "double", "integer", "unsigned-integer"}) {
    const std::string kind = "coordinate " + field + " general";
    EXPECT_THAT(Must(Read(kind, "1 1 1\n1 1 8589934593\n")).values.As<double>()[0], 8589934593);
    EXPECT_EQ(Must(Read(kind, "1 1 1\n1 1 3\n", DType::kF32)).dtype(), DType::kF32);
  }
  EXPECT_EQ(RowsOf(Read("coordinate pattern general", "1 2 1\n1 2\n")), (Rows{{0, 1}}));
  EXPECT_THAT(ReadGeneral("1 1 0\n", DType::kI32), Fails(reason::kDTypeMismatch, "i32"));
}

TEST_F(MatrixMarket, MirrorsOnlyWhatIsOffTheDiagonal) {
  for (const std::string symmetry : {"symmetric", "hermitian"}) {
    const Array array = Must(Read("coordinate real " + symmetry, "2 2 2\n1 1 4\n2 1 3\n"));
    EXPECT_EQ(array.values.size(), 3);
    EXPECT_EQ(RowsOf(array), (Rows{{4, 3}, {3, 0}}));
  }
  EXPECT_EQ(RowsOf(Read("coordinate pattern symmetric", "2 2 1\n2 1\n")), (Rows{{0, 1}, {1, 0}}));
}

TEST_F(MatrixMarket, MirrorsComplexValuesAsTheirSymmetrySays) {
  using C = Complex<double>;
  const std::pair<std::string, C> images[] = {
      {"symmetric", {1, 2}}, {"hermitian", {1, -2}}, {"skew-symmetric", {-1, -2}}};
  for (const auto& [symmetry, image] : images) {
    const Array sparse = Must(Read("coordinate complex " + symmetry, "2 2 1\n2 1 1 2\n"));
    ASSERT_EQ(sparse.dtype(), DType::kC128);
    EXPECT_EQ(sparse.values.As<C>()[0], C(1, 2));
    EXPECT_EQ(sparse.values.As<C>()[1], image);
    const char* body = symmetry == "skew-symmetric" ? "2 2\n1 2\n" : "2 2\n0 0\n1 2\n0 0\n";
    const Dense dense = Must(Dense::From(Must(Read("array complex " + symmetry, body))));
    EXPECT_EQ(dense.view().At<C>(1, 0), C(1, 2));
    EXPECT_EQ(dense.view().At<C>(0, 1), image);
  }
  EXPECT_THAT(Read("array complex general", "1 1\n1\n"), IsRefused("expected an imaginary part"));
}

TEST_F(MatrixMarket, RefusesAValueOrAMirrorImageThatTheDtypeCannotHold) {
  EXPECT_THAT(Read("array complex general", "1 1\n1 2\n", DType::kF64),
              Fails(reason::kDTypeMismatch, "line 3: the value is 1+2i, which f64"));
  EXPECT_THAT(ReadGeneral("1 1 1\n1 1 1.5\n", DType::kI8), Fails(reason::kDTypeMismatch, "1.5"));
  EXPECT_THAT(Read("coordinate integer skew-symmetric", "2 2 1\n2 1 -128\n", DType::kI8),
              Fails(reason::kDTypeMismatch, "128, which i8"));
}

TEST_F(MatrixMarket, MirrorsALongFile) {
  constexpr int64_t kOrder = 70'000;
  std::string body = absl::StrCat(kOrder, " ", kOrder, " ", kOrder, "\n");
  for (int64_t i = 1; i <= kOrder; ++i) absl::StrAppend(&body, i, " ", i % 2 ? i : 1, " ", i, "\n");
  const CanonicalCsr matrix =
      Must(CanonicalCsr::From(Must(Read("coordinate real symmetric", body))));
  EXPECT_EQ(matrix.entries(), kOrder + kOrder / 2);
  EXPECT_TRUE(ToDoubles(matrix.values()) == ToDoubles(matrix.Transposed().values()));
}

TEST_F(MatrixMarket, NegatesTheMirrorOfASkewMatrixWhoseDiagonalMustBeZero) {
  const std::string kind = "coordinate real skew-symmetric";
  EXPECT_EQ(RowsOf(Read(kind, "2 2 2\n1 1 0\n2 1 3\n")), (Rows{{0, -3}, {3, 0}}));
  EXPECT_THAT(Read(kind, "2 2 1\n2 2 5\n"), IsRefused("line 3: a skew-symmetric matrix has only"));
}

TEST_F(MatrixMarket, TakesEitherTriangleButNotOnePositionInBoth) {
  const std::string kind = "coordinate real symmetric";
  EXPECT_EQ(RowsOf(Read(kind, "3 3 2\n1 2 5\n3 1 6\n")), (Rows{{0, 5, 6}, {5, 0, 0}, {6, 0, 0}}));
  EXPECT_THAT(Read(kind, "3 3 3\n3 1 1\n1 2 5\n2 1 5\n"), IsRefused("both (2, 1) and (1, 2)"));
}

TEST_F(MatrixMarket, ReadsArraysDownTheirColumns) {
  EXPECT_EQ(RowsOf(Read("array real general", "2 3\n1\n2\n3\n4\n5\n6\n")),
            (Rows{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(RowsOf(Read("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")),
            (Rows{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(RowsOf(Read("array real skew-symmetric", "3 3\n1\n2\n3\n")),
            (Rows{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST_F(MatrixMarket, ReadsAVectorAsOneColumn) {
  EXPECT_THAT(Must(ReadText("%%MatrixMarket vector array real general\n2\n7\n8\n")).shape,
              ElementsAre(2));
  EXPECT_EQ(RowsOf(ReadText("%%MatrixMarket vector coordinate real general\n2 1\n2 8\n")),
            (Rows{{0}, {8}}));
}

TEST_F(MatrixMarket, ReadsMatricesWithNothingInThem) {
  EXPECT_EQ(RowsOf(ReadGeneral("1 2 0\n")), (Rows{{0, 0}}));
  EXPECT_THAT(Must(Read("coordinate real symmetric", "0 0 0")).shape, ElementsAre(0, 0));
  EXPECT_THAT(Must(Read("array real general", "0 3\n")).shape, ElementsAre(0, 3));
  EXPECT_EQ(RowsOf(Read("array real skew-symmetric", "1 1\n")), (Rows{{0}}));
}

TEST_F(MatrixMarket, GivesTheSameMatrixHoweverTheFileWasSaved) {
  const std::string clean =
      "%%MatrixMarket matrix coordinate real general\n% note\n2 2 2\n1 2 1.5e1\n2 1 -3\n";
  const auto with = [&](const char* from, const char* to) {
    return absl::StrReplaceAll(clean, {{from, to}});
  };
  for (const std::string& text :
       {with("\n", "\r\n"), with("\n", "\r"), with("\n", " \t\n  "), with("\n", "\n\n \n"),
        with(" ", "\t"), with("%%", "%"), with("-3\n", "-3"), with("-3", "-3 % why"),
        with("\n2 1", "\n%\n2 1"), with("note", "caf\xE9"), with("1 2 ", "1.0 2.0e+00 "),
        with("1 2 ", "+1 002 "), absl::AsciiStrToUpper(clean), "\xEF\xBB\xBF" + clean,
        "\n \n" + clean}) {
    EXPECT_EQ(RowsOf(ReadText(text)), (Rows{{0, 15}, {-3, 0}})) << text;
  }
}

TEST_F(MatrixMarket, ReadsEverySpellingOfANumber) {
  const Array array = Must(Read(
      "array real general", "9 1\n+2\n.5\n12.\n1.5D+02\n-25d-2\n1e-999\nInf\n-infinity\nNaN\n"));
  EXPECT_THAT(ToDoubles(array.values),
              ElementsAre(2, 0.5, 12, 150, -0.25, 0, kInfinity, -kInfinity, IsNan()));
}

TEST_F(MatrixMarket, RefusesAValueThatIsOnlyPartlyANumberOrWouldOverflow) {
  for (const std::string value :
       {"1,5", "1.5x", "0x10", "1e", "+-1", "--1", "--0", "-", "1.2.3", "1e999"}) {
    EXPECT_THAT(ReadGeneral("1 1 1\n1 1 " + value + "\n"),
                IsRefused("line 3: expected a number that fits f64, but found " + Quoted(value)));
  }
  EXPECT_THAT(ReadGeneral("1 1 1\n1 1 1e40\n", DType::kF32),
              Fails(reason::kDTypeMismatch, "line 3: the value is 1e+40, which f32 cannot hold"));
}

TEST_F(MatrixMarket, NamesTheFileTheLineAndTheFaultOfAnEntry) {
  const std::pair<const char*, const char*> cases[] = {
      {"0 1 1\n", R"(a.mtx": line 3: expected a row index from 1 to 2, but found "0")"},
      {"3 1 1\n", R"(a row index from 1 to 2, but found "3")"},
      {"1.5 1 1\n", R"(a row index from 1 to 2, but found "1.5")"},
      {"1 4294967297 1\n", R"(a column index from 1 to 3, but found "4294967297")"},
      {"1 1\n", "line 3: expected a number that fits f64, but the line ends"},
      {"1 1 1 4\n", R"(line 3: expected the end of the entry, but found "4")"},
      {"1 1 1\n\n2 2 2\n", "line 5: there are more entries than the 1 declared"},
      {"% none\n", "line 3: the file ends after 0 of the 1 entries declared"},
  };
  for (const auto& [entries, fault] : cases) {
    EXPECT_THAT(ReadGeneral(std::string("2 3 1\n") + entries), IsRefused(fault));
  }
}

TEST_F(MatrixMarket, NamesTheFaultOfAHeader) {
  const std::pair<const char*, const char*> cases[] = {
      {"tensor array real general", "line 1: expected an object"},
      {"matrix list real general", "line 1: expected a format"},
      {"matrix array text general", "line 1: expected a field"},
      {"matrix array real", "line 1: expected a symmetry"},
      {"matrix array real general too", "line 1: expected the end of the banner"},
      {"matrix array pattern general", "line 1: an array cannot have the pattern field"},
      {"vector array real symmetric", "line 1: a vector cannot be symmetric"},
      {"matrix array real general\n%\n", "line 2: the file ends before its size line"},
      {"matrix array real general\n-3 1", "line 2: expected a row count from 0 to 2147483647"},
      {"matrix array real general\n1 2147483648", "line 2: expected a column count"},
      {"matrix array real general\n19223372036854775808 1", "line 2: expected a row count"},
      {"matrix array real general\n1 1 1", "line 2: expected the end of the size line"},
      {"matrix coordinate real general\n3 3", "line 2: expected an entry count"},
      {"matrix coordinate real symmetric\n4 3 0", "square, but this one is 4 x 3"},
  };
  for (const auto& [header, fault] : cases) {
    EXPECT_THAT(ReadText(std::string("%%MatrixMarket ") + header), IsRefused(fault));
  }
  EXPECT_THAT(ReadText("1 1 1\n"), IsRefused("line 1: expected the banner %%MatrixMarket"));
  EXPECT_THAT(ReadText(""), IsRefused("the file is empty"));
  EXPECT_THAT(ReadText(std::string("\xFF\xFE%\0%\0", 6)), IsRefused("UTF-16"));
}

TEST_F(MatrixMarket, RefusesAClaimThatTheFileCannotHold) {
  EXPECT_THAT(ReadGeneral("9 9 2000000000\n1 1 1\n"),
              IsRefused("line 2: 2000000000 entries are declared, but the file is too short"));
  EXPECT_THAT(Read("array real symmetric", "2147483647 2147483647\n1\n"), IsRefused("too short"));
}

TEST_F(MatrixMarket, RefusesALineThatNeverEnds) {
  EXPECT_THAT(ReadGeneral("1 1 1\n" + std::string(17 * kMiB, '1')),
              IsRefused("line 3: the line is longer than 2 MiB"));
}

TEST_F(MatrixMarket, KeepsOrderAndLineNumbersAcrossBlocks) {
  constexpr int64_t kEntries = 200'000;
  const std::string body = LongBody(kEntries);
  const Array array = Must(ReadGeneral(body));
  ASSERT_EQ(array.values.size(), kEntries);
  for (int64_t i = 0; i < kEntries; ++i) {
    ASSERT_EQ(array.row_indices.As<int32_t>()[i], i);
    ASSERT_EQ(array.column_indices.As<int32_t>()[i], i % 7);
    ASSERT_EQ(array.values.As<double>()[i], i + 0.5);
  }
  EXPECT_THAT(ReadGeneral(absl::StrReplaceAll(body, {{" 190000.5", " x"}, {" 195000.5", " y"}})),
              IsRefused(R"(line 190193: expected a number that fits f64, but found "x")"));
}

TEST_F(MatrixMarket, SkipsALoneBlankLineWhereverItFalls) {
  std::string entries;
  for (int i = 0; i < 130; ++i) entries += "1 1\n";
  for (size_t at = 0; at <= entries.size(); at += 4) {
    const std::string body = "1 1 130\n" + std::string(entries).insert(at, "\n");
    ASSERT_EQ(RowsOf(Read("coordinate pattern general", body)), (Rows{{130}})) << at;
  }
}

TEST_F(MatrixMarket, WritesWhatOtherProgramsRead) {
  ASSERT_OK(WriteArray(Path("s.mtx"), Coo(3, 2, {{2, 1, 0.1}, {0, 0, -4}})));
  EXPECT_EQ(Contents("s.mtx"),
            "%%MatrixMarket matrix coordinate real general\n3 2 2\n1 1 -4\n3 2 0.1\n");
  ASSERT_OK(WriteArray(Path("d.mtx"), DenseOf({{1, 2}, {3, 4}}).array()));
  EXPECT_EQ(Contents("d.mtx"), "%%MatrixMarket matrix array real general\n2 2\n1\n3\n2\n4\n");
}

TEST_F(MatrixMarket, RoundTripsAnyBitsOfADouble) {
  std::mt19937_64 random(1);
  std::vector<double> values = {-0.0, kInfinity, -kInfinity, 5e-324, 1.7976931348623157e308};
  while (values.size() < 5000) {
    if (const auto value = std::bit_cast<double>(random()); !std::isnan(value)) {
      values.push_back(value);
    }
  }
  ASSERT_OK(WriteArray(Path("a.mtx"), DenseView(values)));
  const Elements read = Must(ReadArray(Path("a.mtx"))).values;
  EXPECT_TRUE(
      std::ranges::equal(std::as_bytes(read.As<double>()), std::as_bytes(std::span(values))));
}

TEST_F(MatrixMarket, RoundTripsRaggedMatricesPlainAndGzipped) {
  for (const auto& [name, dtype] : {std::pair("a.mtx", DType::kF64), {"A.MTX.GZ", DType::kF32}}) {
    const CanonicalCsr matrix = RandomCsr(
        3000, 400, [](int64_t row) { return row % 3 == 0 ? row % 150 : 0; }, dtype, 2);
    ASSERT_OK(WriteArray(Path(name), matrix.array()));
    const CanonicalCsr read = Must(CanonicalCsr::From(Must(ReadArray(Path(name)))));
    EXPECT_TRUE(std::ranges::equal(read.offsets(), matrix.offsets()));
    EXPECT_TRUE(std::ranges::equal(read.column_indices(), matrix.column_indices()));
    EXPECT_TRUE(ToDoubles(read.values()) == ToDoubles(matrix.values()));
  }
  EXPECT_EQ(Contents("A.MTX.GZ").substr(0, 2), "\x1F\x8B");
}

TEST_F(MatrixMarket, RefusesAGzippedFileThatIsCutShortOrDamaged) {
  ASSERT_OK(WriteArray(Path("a.mtx.gz"), Coo(1, 1, {{0, 0, 1}})));
  std::string bytes = Contents("a.mtx.gz");
  EXPECT_THAT(ReadArray(Save("cut.mtx.gz", bytes.substr(0, bytes.size() - 4))),
              IsRefused("the gzip data is cut short"));
  bytes[bytes.size() - 5] ^= 1;
  EXPECT_THAT(ReadArray(Save("bad.mtx.gz", bytes)), IsRefused("the gzip data is damaged"));
}

}  // namespace
}  // namespace sparsewire
