// The C++ SDK. docs/cpp.md lists the names that are stable.
// A Client or a Matrix is a cheap handle that may be copied and shared between threads. A failed
// call's status carries what ReasonOf, RequestIdOf and RetryHintOf read.
// Operands and results may have any size. What one message cannot hold is split by columns, items,
// images or queries, on one version, or else goes under temporary names, which takes the right to
// write.
// Dropping the last handle waits for the asynchronous calls in flight. Inside a callback it does
// not wait, and they still run to their end.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/cpp/types.h"
#include "core/array.h"
#include "core/conv_geometry.h"
#include "core/error.h"
#include "core/stated_epilogue.h"
#include "core/view.h"

namespace sparsewire {

struct Session;
struct StoredVersion;

// Runs exactly once, on one of the SDK's threads, or on the caller's if the call is refused before
// it is sent. It must not block, but may start more asynchronous calls.
using MultiplyCallback = absl::AnyInvocable<void(absl::StatusOr<CallInfo>)>;

// An array on the server. It follows its name from version to version, unless it is pinned to one.
class Matrix {
 public:
  const std::string& name() const { return name_; }
  // Empty unless pinned.
  const std::string& version() const { return version_; }
  // "name", or "name@version" if pinned.
  std::string reference() const;
  // The name's generation just after the write that returned this handle, for the if_generation of
  // the next. Unset in one from Open or Pin.
  std::optional<int64_t> generation() const { return generation_; }

  // The same matrix, held at the version that its name points at now.
  absl::StatusOr<Matrix> Pin(const CallOptions& options = {}) const;

  absl::StatusOr<Description> Describe(const DescribeOptions& options = {}) const;

  // In memory of its own. Unless the options convert it, a dense array comes row-major, a 2:4 or
  // 1:2 one in the plain layout, and any other as CSR with sorted rows and no duplicates.
  absl::StatusOr<Array> Get(const GetOptions& options = {}) const;

  // The labels that Get would give, without the entries.
  absl::StatusOr<VersionLabels> GetLabels(const CallOptions& options = {}) const;

  // x and y have any strides; a std::vector or a span is one column. The result takes the dtype of
  // y, one that docs/cpp.md lists. y is written only if the call succeeds.
  absl::StatusOr<CallInfo> Multiply(View x, MutableView y,
                                    const MultiplyOptions& options = {}) const;

  // Returns once the operands have been read. y must live until `done` runs. It splits as Multiply
  // does, but fails with TOO_LARGE where that would go by name.
  void MultiplyAsync(View x, MutableView y, const MultiplyOptions& options,
                     MultiplyCallback done) const;

  // b has a column for each right-hand side, and x its shape and dtype. Both have any strides. x is
  // written only if the call succeeds.
  absl::StatusOr<IterationInfo> Solve(View b, MutableView x,
                                      const SolveOptions& options = {}) const;

  // The scores, and with k their ids, are vectors.
  absl::StatusOr<PageRankResult> PageRank(const PageRankOptions& options = {}) const;

  // `queries` is as in a Search.
  absl::StatusOr<TopKResult> TopK(const Array& queries, const TopKOptions& options = {}) const;
  absl::StatusOr<TopKResult> TopK(const ByLabel& queries, const TopKOptions& options = {}) const;

 private:
  friend class Client;
  Matrix(std::shared_ptr<Session> session, std::string name, std::string version);

  std::shared_ptr<Session> session_;
  std::string name_;
  std::string version_;
  std::optional<int64_t> generation_;
};

// An array that is sent with a call, or one on the server.
using Operand = std::variant<Array, Matrix>;

// epilogue(op(a) x). If a or x is a batch, so is the result; if both are, they have as many items.
struct Product {
  Operand a;  // A dense one counts through its non-zeros.
  Operand x;  // Dense.
  Op op = Op::kNone;
  StatedEpilogue<Operand> epilogue;
  bool deterministic = false;
};

// epilogue(x), or epilogue(x^T).
struct Mapping {
  Operand x;  // Dense, with any strides.
  bool transpose = false;
  StatedEpilogue<Operand> epilogue;
};

// Products, each of the result of the last. If x is a batch, so is the result.
struct ProductChain {
  struct Step {
    Matrix matrix;
    Op op = Op::kNone;
    StatedEpilogue<Operand> epilogue;  // The order counts only in the last step.
  };

  std::vector<Step> steps;
  Operand x;  // Dense.
  bool deterministic = false;
};

// Of x [N, H, W, C] by a filter [K, R, S, C/G], which gives y [N, P, Q, K]; or a gradient of that.
// Images are dense, with a row for each pixel, a column for each channel, and any strides: either
// one matrix of N H W rows, or a batch of N items, as ImagesView makes.
struct Convolution {
  ConvKind kind = ConvKind::kFprop;
  Operand filter;                       // The matrix [K, R S C/G], in any format.
  std::optional<Operand> x;             // For fprop and wgrad.
  std::optional<Operand> dy;            // For dgrad and wgrad.
  std::array<int64_t, 4> x_shape = {};  // For every kind.
  ConvGeometry geometry;
  // A vector per row has an element for each channel of y, and one per column for each pixel. c is
  // laid out as y is, and there is no gate. dgrad and wgrad take only the dtype and the order.
  StatedEpilogue<Operand> epilogue;
  int64_t split_k = 0;  // A hint: the parts of each sum. It changes only rounding.
  // For wgrad: the gradient at every position, not only at those that the filter stores.
  bool dense_gradient = false;
};

// A view of the caller's vector or span of NHWC images, which must outlive it.
Array ImagesView(const std::array<int64_t, 4>& extents, const auto& values) {
  return {.shape = {SaturatingProduct(extents[1], extents[2]), extents[3]},
          .values = Elements::Borrow(values),
          .batch = extents[0]};
}

// op(a) x = b.
struct LinearSystem {
  Operand a;  // Square.
  // Dense: a vector, or a column for each right-hand side. In a's dtype, or f32 if that has 16
  // bits.
  Operand b;
  Op op = Op::kNone;
  std::optional<Operand> x0;  // Where to start. Like b, and zero if unset.
  SolveSettings settings;
  // Take the last iterate, in place of NOT_CONVERGED.
  bool accept_unconverged = false;
};

// Queries, or sets of seeds. A matrix whose columns have labels, or a vector whose elements do, is
// matched to A by them, and may have any width.
using WeightedRows = std::variant<Array, Matrix, ByLabel>;

// PageRank of the graph in which op(a)[i, j] is the weight from node i to node j.
struct RandomWalk {
  Operand a;  // Square.
  Op op = Op::kNone;
  // A vector with a weight for each node, or a matrix in any format with such a row for each set of
  // seeds. If unset, all nodes alike.
  std::optional<WeightedRows> seeds;
  PageRankSettings settings;
  bool accept_unconverged = false;  // As in a LinearSystem.
  bool skip_unknown = false;        // These two are as in a Search.
  bool omit_labels = false;
};

// Sets of ids: as lists, or as the rows of a matrix with a column for each of op(a). A row then has
// the ids of its stored entries, or if it is dense, of its non-zeros. Labels are matched as those
// of WeightedRows are.
using IdSets = std::variant<IdList, IdLists, Array, Matrix, ByLabel>;

// The best k of each row of queries op(a), among the columns that the query reaches.
struct Search {
  Operand a;
  Op op = Op::kNone;
  // A matrix in any format with a row for each query, or one dense vector. In a's dtype, or f32 if
  // that has 16 bits. Lists of labels are cast to that, which takes a Describe.
  WeightedRows queries;
  int64_t k = kDefaultK;
  std::optional<IdSets> exclude;  // A set for each query, or one for all.
  std::optional<IdSets> allow;    // One set. Nothing else can then be a hit.
  std::optional<double> min_score;
  bool skip_unknown = false;  // Pass over a label that `a` lacks, in place of UNKNOWN_LABEL.
  bool omit_labels = false;   // The result gets none, whether it is returned or stored.
};

struct StoredIteration {
  Matrix matrix;  // Pinned.
  std::vector<Convergence> convergence;
  CallInfo info;
};

struct StoredConvolution {
  Matrix matrix;  // Pinned.
  ConvExtents shapes;
};

struct StoredCompression {
  Matrix matrix;  // Pinned.
  CompressionReport report;
};

class Client {
 public:
  // `address` is HOST:PORT, unix:PATH, dns:///NAME:PORT for all the addresses of a name, or a list
  // of these with commas between. Unavailable, naming each, if nothing answers at any.
  // Bad credentials, and a token that would go in the clear, are refused before anything is sent.
  static absl::StatusOr<Client> Connect(absl::string_view address,
                                        const ClientOptions& options = {});

  // Stores an array of any format durably, with its labels, and returns it pinned to that version.
  absl::StatusOr<Matrix> Put(absl::string_view name, const Array& array,
                             const PutOptions& options = {}) const;

  // A handle on "name" or "name@version". Only its spelling is checked until it is used.
  absl::StatusOr<Matrix> Open(absl::string_view reference) const;

  // Every name that starts with `prefix`, in byte order.
  absl::StatusOr<std::vector<NameInfo>> List(absl::string_view prefix = "",
                                             const CallOptions& options = {}) const;

  // Points a name at one of its kept versions, given as "name@version".
  absl::StatusOr<NameInfo> Promote(absl::string_view reference,
                                   const WriteOptions& options = {}) const;

  // Removes a name with all its versions.
  absl::Status Delete(absl::string_view name, const WriteOptions& options = {}) const;

  // Multiplies by a matrix that is sent with the call and not kept.
  absl::StatusOr<CallInfo> Multiply(const Array& a, View x, MutableView y,
                                    const MultiplyOptions& options = {}) const;
  void MultiplyAsync(const Array& a, View x, MutableView y, const MultiplyOptions& options,
                     MultiplyCallback done) const;

  // The result of these three is dense, item after item in the epilogue's order, and is a vector if
  // x is. A chain's info lists the version and the kernel of each step, with commas between.
  absl::StatusOr<Result> Multiply(const Product& product, const CallOptions& options = {}) const;
  absl::StatusOr<Result> Elementwise(const Mapping& mapping, const CallOptions& options = {}) const;
  absl::StatusOr<Result> Chain(const ProductChain& chain, const CallOptions& options = {}) const;

  absl::StatusOr<Result> Convert(const Operand& source, const Conversion& conversion,
                                 const CallOptions& options = {}) const;

  // These keep the result as a new version of `name`, and return it pinned to that version.
  absl::StatusOr<Matrix> MultiplyInto(absl::string_view name, const Product& product,
                                      const StoreOptions& options = {}) const;
  absl::StatusOr<Matrix> ElementwiseInto(absl::string_view name, const Mapping& mapping,
                                         const StoreOptions& options = {}) const;
  absl::StatusOr<Matrix> ChainInto(absl::string_view name, const ProductChain& chain,
                                   const StoreOptions& options = {}) const;
  absl::StatusOr<Matrix> ConvertInto(absl::string_view name, const Operand& source,
                                     const Conversion& conversion,
                                     const StoreOptions& options = {}) const;

  // Prunes an array, or packs it as 2:4 or 1:2. CompressInto keeps the result, as ConvertInto does.
  absl::StatusOr<CompressResult> Compress(const Operand& source, const Compression& compression,
                                          const CallOptions& options = {}) const;
  absl::StatusOr<StoredCompression> CompressInto(absl::string_view name, const Operand& source,
                                                 const Compression& compression,
                                                 const StoreOptions& options = {}) const;

  // fprop and dgrad give images in the epilogue's order, as a batch if theirs are one. wgrad gives
  // a matrix of the filter's shape: dense, 2:4 or 1:2 if the filter is, and otherwise CSR.
  absl::StatusOr<ConvResult> Conv2d(const Convolution& convolution,
                                    const CallOptions& options = {}) const;
  absl::StatusOr<StoredConvolution> Conv2dInto(absl::string_view name,
                                               const Convolution& convolution,
                                               const StoreOptions& options = {}) const;

  // Unless all has converged or the rest is accepted, these fail with NOT_CONVERGED and store
  // nothing. PageRankInto keeps all the scores, so it takes no k.
  absl::StatusOr<SolveResult> Solve(const LinearSystem& system,
                                    const CallOptions& options = {}) const;
  absl::StatusOr<PageRankResult> PageRank(const RandomWalk& walk,
                                          const CallOptions& options = {}) const;
  absl::StatusOr<StoredIteration> SolveInto(absl::string_view name, const LinearSystem& system,
                                            const StoreOptions& options = {}) const;
  absl::StatusOr<StoredIteration> PageRankInto(absl::string_view name, const RandomWalk& walk,
                                               const StoreOptions& options = {}) const;

  // TopKInto keeps the hits as a sparse matrix, whose rows are then in the order of their ids.
  absl::StatusOr<TopKResult> TopK(const Search& search, const CallOptions& options = {}) const;
  absl::StatusOr<Matrix> TopKInto(absl::string_view name, const Search& search,
                                  const StoreOptions& options = {}) const;

  absl::StatusOr<ServerInfo> Info(const CallOptions& options = {}) const;

  // How often the server has refused a call of this client with a retry hint.
  int64_t refusals() const;

 private:
  explicit Client(std::shared_ptr<Session> session);

  absl::StatusOr<Matrix> Pinned(absl::string_view name,
                                const absl::StatusOr<StoredVersion>& stored) const;

  std::shared_ptr<Session> session_;
};

}  // namespace sparsewire
