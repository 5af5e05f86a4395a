// Puts a second-difference matrix on the server at ADDRESS, multiplies by it and checks the answer.

#include <sparsewire/client.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace {

namespace sw = sparsewire;

constexpr int kRows = 1000;
constexpr int kColumns = kRows + 2;

absl::Status Run(const std::string& address) {
  std::vector<int32_t> offsets = {0};
  std::vector<int32_t> columns;
  std::vector<double> values;
  for (int row = 0; row < kRows; ++row) {
    columns.insert(columns.end(), {row, row + 1, row + 2});
    values.insert(values.end(), {1, -2, 1});
    offsets.push_back(3 * (row + 1));
  }
  SPARSEWIRE_ASSIGN_OR_RETURN(const sw::Client client, sw::Client::Connect(address));
  SPARSEWIRE_ASSIGN_OR_RETURN(
      const sw::Matrix a,
      client.Put("laplacian", sw::CsrView(kRows, kColumns, offsets, columns, values)));

  std::vector<double> squares(kColumns);
  for (int i = 0; i < kColumns; ++i) squares[i] = i * i;
  std::vector<double> y(kRows);
  SPARSEWIRE_RETURN_IF_ERROR(a.Multiply(squares, y).status());

  if (y != std::vector<double>(kRows, 2)) return absl::InternalError("the product is wrong");
  std::cout << "All " << kRows << " second differences of the squares are 2\n";
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Run(argc > 1 ? argv[1] : "127.0.0.1:50051");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}
