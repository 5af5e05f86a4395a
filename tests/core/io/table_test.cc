#include "tests/core/io/scratch_files.h"

namespace sparsewire {
namespace {

using testing::ElementsAre;

class Tables : public ScratchFiles {
 protected:
  absl::StatusOr<Array> Read(const std::string& text, ReadOptions options = {},
                             const std::string& name = "a.csv") {
    options.table = true;
    return ReadArray(Save(name, text), options);
  }
};

TEST_F(Tables, AreReadAsNumPyPandasAndSpreadsheetsSaveThem) {
  for (const char* text : {
           "# a b\n1.500000000000000000e+00 2.000000000000000000e+00\n-3.0e+00 4.0e+00\n",
           "1.5,2\n-3,4",
           "a,b\n1.5,2\n-3,4\n",
           ",0,1\n0,1.5,2.0\n1,-3.0,4.0\n",
           "\ta\tb\n0\t1.5\t2\n1\t-3\t4\n",
           "\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",-3,4\n",
           "id,0,1\n0,1.5,2\n1,-3,4\n",
           "\xEF\xBB\xBFLoads of 2024;\r\n;\r\nÖl;Gas\r\n1,5;2\r\n\r\n-3;4\r\n;\r\n",
           "\"1,5\",2,\r-3,4,\r",
           "  1,5   2 # first\n -3 4\n",
       }) {
    const absl::StatusOr<Array> table = Read(text);
    ASSERT_OK(table) << text;
    EXPECT_EQ(RowsOf(table), (Rows{{1.5, 2}, {-3, 4}})) << text;
  }
}

TEST_F(Tables, OfOneColumnOrOneRowAreVectors) {
  for (const char* text : {"1\n2\n3\n", "1 2 3\n", "x\n1\n2\n3\n", ",0\n0,1\n1,2\n2,3\n"}) {
    const Array vector = Must(Read(text));
    EXPECT_THAT(vector.shape, ElementsAre(3)) << text;
    EXPECT_THAT(ToDoubles(vector.values), ElementsAre(1, 2, 3)) << text;
  }
  EXPECT_THAT(Must(Read("# table: 1 x 3\n1 2 3\n")).shape, ElementsAre(1, 3));
}

TEST_F(Tables, TakeAFirstRowThatCountsForAHeaderOnlyOnEvidence) {
  const std::string text = "0,1\n2.0,3.0\n4.0,5.0\n";
  const Rows all = {{0, 1}, {2, 3}, {4, 5}};
  const Rows rest = {{2, 3}, {4, 5}};
  EXPECT_EQ(RowsOf(Read(text, {.wanted_rows = 3})), all);
  EXPECT_EQ(RowsOf(Read(text, {.header = false})), all);
  EXPECT_EQ(RowsOf(Read(text, {.wanted_rows = 2})), rest);
  EXPECT_EQ(RowsOf(Read(text, {.header = true})), rest);
  EXPECT_THAT(Read(text), IsRefused("may be values or the header"));
  EXPECT_THAT(Read("0\n1\n2\n", {.wanted_rows = 2}), IsRefused("may be values or the header"));
}

TEST_F(Tables, HaveTheSameRulesUnderAnyName) {
  EXPECT_THAT(Read("0\n1.5\n2.5\n", {}, "a.txt"), IsRefused("may be values or the header"));
  EXPECT_THAT(Read("0 1.5\n1 2.5\n", {}, "a.txt"), IsRefused("may be values or an index"));
}

TEST_F(Tables, TellADecimalCommaFromTwoColumnsOnlyOnEvidence) {
  const std::string text = "1,5\n-2,25\n";
  const Rows two = {{1, 5}, {-2, 25}};
  EXPECT_THAT(Read(text), IsRefused("may be one number or two"));
  EXPECT_THAT(Read(text, {.wanted_rows = 2}), IsRefused("may be one number or two"));
  EXPECT_THAT(ToDoubles(Must(Read(text, {.separator = ';'})).values), ElementsAre(1.5, -2.25));
  EXPECT_EQ(RowsOf(Read(text, {.separator = ','})), two);
  EXPECT_EQ(RowsOf(Read("a,b\n" + text)), two);
  EXPECT_EQ(RowsOf(Read("1.0,5\n-2,25\n")), two);
  EXPECT_EQ(RowsOf(Read("1,5\n2,-25\n")), (Rows{{1, 5}, {2, -25}}));
  EXPECT_THAT(Must(Read("1,5\n", {.wanted_rows = 2})).shape, ElementsAre(2));
}

TEST_F(Tables, SkipWhatMayBeAFaultyRowOnlyIfTheRestAreJustEnough) {
  for (const std::string above : {"l.5", "O", "V1", "about 1.5", "１．５", "x\nmissing"}) {
    const std::string text = above + "\n2\n3\n";
    EXPECT_THAT(Read(text), IsRefused("may be a faulty value")) << text;
    EXPECT_THAT(Must(Read(text, {.wanted_rows = 2})).shape, ElementsAre(2)) << text;
  }
  EXPECT_THAT(Must(Read("V1\n2\n3\n", {.header = true})).shape, ElementsAre(2));
  const std::string gap = "1.5,2\n,\n3,4\n";
  EXPECT_THAT(Read(gap), IsRefused(R"(line 2: "," may be a row of missing values)"));
  EXPECT_EQ(RowsOf(Read(gap, {.wanted_rows = 2})), (Rows{{1.5, 2}, {3, 4}}));
}

TEST_F(Tables, NameTheLineAndTheCauseRatherThanGuess) {
  const std::pair<const char*, const char*> cases[] = {
      {"1,2\n3\n", "line 2: expected a real number in column 2, but found nothing"},
      {"1,2\n3,4,5\n", "line 2: the line has 3 columns, but the first row has 2"},
      {"NA\n1\n", R"(line 1: expected a real number in column 1, but found "NA")"},
      {"1\n#N/A\n2\n", R"(line 2: expected a real number in column 1, but found "#N/A")"},
      {"x\n\"\"\n2\n", "line 2: expected a real number in column 1, but found nothing"},
      {"1;1,234\n", "a comma may mark decimals or thousands"},
      {"x\n1,5\n2,5\n", "if a comma marks decimals"},
      {"a,b,c\n1,2,\n", "names 3 columns, but the first row has 2"},
      {"x,2\n3,4\n", R"(line 1: "x,2" has both words and numbers)"},
      {"1\n#WERT!\n2\n", R"(line 2: expected a real number in column 1, but found "#WERT!")"},
      {"1,2\n,#N/A\n", "line 2: expected a real number in column 1, but found nothing"},
      {" (1.0e+00+2.0e+00j)\n", "a table has no complex values"},
      {"a,b\n,2.5\n0,3\n", "line 2: expected a real number in column 1, but found nothing"},
      {"0,1.5\n1,2.5\n", "may be values or an index"},
      {"node,score\n0,0.5\n1,0.5\n", "may be values or an index"},
      {",x\n0,1.5\n2,2.5\n", R"(line 3: expected the index 1, but found "2")"},
      {",x\nann,1.5\nbob,2.5\n", "go by position, and have no names"},
      {"source,target,weight\n1,0,2\n", "marks an edge list"},
      {"# shape: 2 x 1\n1 0 2\n", "marks an edge list"},
      {"%%MatrixMarket matrix array real general\n1 1\n1\n", "must end in .mtx"},
      {"# table: 2 x 2\n1 2\n", "says that the table is 2 x 2, but it is 1 x 2"},
      {"# nothing\n", "the file ends before its first row"},
  };
  for (const auto& [text, fault] : cases) EXPECT_THAT(Read(text), IsRefused(fault)) << text;
}

TEST_F(Tables, ReadBackBitForBit) {
  for (const char* name : {"a.csv", "a.tsv", "a.txt.gz"}) {
    for (const DType dtype : {DType::kF64, DType::kF32, DType::kBF16, DType::kI8}) {
      for (const MatrixShape shape : {MatrixShape{5000, 3}, {1, 4}, {4, 1}, {0, 3}, {3, 0}}) {
        const Dense dense = RandomDense(Layout::ColumnMajor(shape.rows, shape.columns), dtype, 1);
        ASSERT_OK(WriteArray(Path(name), dense.array()));
        const Array read = Must(ReadArray(Path(name), {.dtype = dtype, .table = true}));
        EXPECT_EQ((MatrixShape{read.rows(), read.columns()}), shape);
        EXPECT_EQ(RowsOf(read), ToRows(dense.view()));
      }
    }
  }
}

TEST_F(Tables, AreWrittenSoThatNoValuePassesForAHeaderOrAnIndex) {
  for (const Rows& rows : {Rows{{0, 1}, {1, 5}}, Rows{{0}, {7}}}) {
    ASSERT_OK(WriteArray(Path("a.csv"), DenseOf(rows).array()));
    EXPECT_EQ(RowsOf(ReadArray(Path("a.csv"), {.table = true})), rows);
  }
  ASSERT_OK(WriteArray(Path("a.csv"), DenseOf({{1, 2.5}}).array()));
  EXPECT_EQ(Contents("a.csv"), "# table: 1 x 2\n1.0,2.5\n");
  EXPECT_EQ(RowsOf(ReadArray(Path("a.csv"))), (Rows{{1, 2.5}}));
  EXPECT_THAT(WriteArray(Path("a.csv"), DenseOf({{1}}, DType::kC64).array()),
              Fails(reason::kDTypeMismatch, "no complex values"));
}

}  // namespace
}  // namespace sparsewire
