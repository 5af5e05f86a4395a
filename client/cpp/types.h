// What the SDK's calls take and return.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/by_label.h"
#include "core/array.h"
#include "core/compress.h"
#include "core/conv_shape.h"
#include "core/convert.h"
#include "core/dtype.h"
#include "core/epilogue.h"
#include "core/iteration_settings.h"
#include "core/structure.h"

namespace sparsewire {

// The files are PEM, and are read once, by Connect.
struct ClientTls {
  std::string ca_file;      // What to trust in place of the system's roots.
  std::string server_name;  // What the server's certificate must name, in place of each host.
  std::string cert_file;    // With its key, for a server that demands mutual TLS.
  std::string key_file;

  bool operator==(const ClientTls&) const = default;
};

struct ClientOptions {
  // The deadline of a call that states none. Put, Get, Solve, PageRank, and calls that store their
  // result or take more than one message, have the second.
  absl::Duration timeout = absl::Seconds(60);
  absl::Duration transfer_timeout = absl::Minutes(30);
  // Calls take turns over this many connections to each server, and as many threads take the
  // asynchronous replies. One connection carries about what one core can copy.
  int connections = 1;
  // A call that is refused with a retry hint did nothing, and is made again after the hinted pause,
  // or a longer one. It fails with OVERLOADED once the next pause would pass its deadline.
  bool retry_overload = true;
  // A call that a replica fails by stopping, dying or losing its store is made again, on another if
  // there is one, unless it is a write that may have happened and is not safe to repeat.
  bool failover = true;

  std::optional<ClientTls> tls;
  // A bearer token, or a file that holds one alone. The file is read again each second in which
  // there is a call, and after the server refuses the token, so a rotated one is followed.
  std::string token;
  std::string token_file;
  // Lets the token go without TLS to more than loopback and unix sockets.
  bool cleartext_token = false;
};

struct CallOptions {
  std::optional<absl::Duration> timeout;
};

struct WriteOptions {
  // Fail with Aborted unless the name has this generation. 0 means that it must not exist.
  std::optional<int64_t> if_generation;
  std::optional<absl::Duration> timeout;
};

// Told how many bytes of how many have been moved. The count starts over if the call is repeated.
using Progress = std::function<void(int64_t done, int64_t total)>;

struct PutOptions {
  // Keep the version without moving the name to it.
  bool stage = false;
  std::optional<int64_t> if_generation;  // As in WriteOptions.
  // Return only when A x is tuned for every width that a batch of vectors can have. The version
  // stays if the timeout passes first.
  bool wait = false;
  std::optional<absl::Duration> timeout;
  Progress progress;
};

// For a result that is kept under a name. As in PutOptions.
struct StoreOptions {
  bool stage = false;
  std::optional<int64_t> if_generation;
  std::optional<absl::Duration> timeout;
};

struct DescribeOptions {
  // If not 0, asks for the structure, with a picture of at most this many cells a side. The server
  // then reads the whole matrix.
  int picture_size = 0;
  std::optional<absl::Duration> timeout;
};

struct GetOptions {
  Conversion conversion;
  std::optional<absl::Duration> timeout;
  Progress progress;
};

// y = epilogue(op(A) x), with the parts of a StatedEpilogue. A View that is left unset is not used.
struct MultiplyOptions {
  Op op = Op::kNone;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  View c;  // Not read when beta is 0. It may be y itself.
  View scale_per_row;
  View scale_per_column;
  View bias_per_row;
  View bias_per_column;
  Activation activation = Activation::kNone;
  Gate gate = Gate::kNone;
  Pairing pairing = Pairing::kInterleaved;
  // The same bits however the call is batched or split, on one release and kind of device.
  bool deterministic = false;
  std::optional<absl::Duration> timeout;
  // If set, this keeps the memory of x alive, which is then sent from where it lies instead of from
  // a copy. x must not change until the call has ended. gRPC may keep the owner for longer.
  std::shared_ptr<const void> owner_of_x;
};

// op(A) x = b, with the parts of SolveSettings.
struct SolveOptions {
  Op op = Op::kNone;
  View x0;  // Where to start, or zero if it is left unset. It may be x itself.
  SolveMethod method = SolveSettings().method;
  Preconditioner preconditioner = SolveSettings().preconditioner;
  std::optional<double> rtol;
  std::optional<int64_t> max_iterations;
  // Take the last iterate, in place of NOT_CONVERGED.
  bool accept_unconverged = false;
  std::optional<absl::Duration> timeout;
};

// A node at which PageRank's walk starts afresh, in proportion to its weight.
struct Seed {
  int64_t node = 0;  // A position, even if the nodes have labels.
  double weight = 1;
};

// With the parts of PageRankSettings.
struct PageRankOptions {
  Op op = Op::kNone;
  // At most one of these, and the second has one list. With neither, all nodes alike.
  std::optional<std::vector<Seed>> seeds;
  std::optional<ByLabel> seed_labels;
  double damping = PageRankSettings().damping;
  std::optional<double> tolerance;
  int64_t max_iterations = PageRankSettings().max_iterations;
  std::optional<int64_t> k;
  bool accept_unconverged = false;  // As in SolveOptions.
  bool skip_unknown = false;        // These two are as in TopKOptions.
  bool omit_labels = false;
  std::optional<absl::Duration> timeout;
};

// The k of a TopK that states none.
inline constexpr int64_t kDefaultK = 10;

// Columns of op(A), counted from 0, and never labels. They may repeat, and come in any order.
using IdList = std::vector<int64_t>;
using IdLists = std::vector<IdList>;

// The best k of each row of queries op(A).
struct TopKOptions {
  Op op = Op::kNone;
  int64_t k = kDefaultK;
  IdLists exclude;              // A list for each query, one for all, or none.
  std::optional<IdList> allow;  // If it is set, only these can be hits.
  // In place of those two.
  std::optional<ByLabel> exclude_labels;
  std::optional<ByLabel> allow_labels;
  std::optional<double> min_score;
  bool skip_unknown = false;  // Pass over a label that A lacks, in place of UNKNOWN_LABEL.
  bool omit_labels = false;   // The result gets none.
  std::optional<absl::Duration> timeout;
};

// How a call was served. If it went in parts, the times are their sums, and the rest is that of
// the first.
struct CallInfo {
  std::string version;  // Empty for an inline matrix.
  std::string kernel;
  int64_t batch_size = 0;  // How many calls shared the pass over the matrix.
  absl::Duration queue_time;
  absl::Duration compute_time;
};

// What a call computed, in memory of its own.
struct Result {
  Array array;
  CallInfo info;
};

struct CompressResult {
  Array array;
  CompressionReport report;
  CallInfo info;
};

// The extents of the three arrays of a convolution.
struct ConvExtents {
  std::array<int64_t, 4> x = {};       // N, H, W and C.
  std::array<int64_t, 4> filter = {};  // K, R, S and C/G.
  std::array<int64_t, 4> y = {};       // N, P, Q and K.

  static ConvExtents Of(const ConvShape& shape) {
    return {shape.x_extents(), shape.filter_extents(), shape.y_extents()};
  }

  const std::array<int64_t, 4>& OfResult(ConvKind kind) const {
    return kind == ConvKind::kFprop ? y : kind == ConvKind::kDgrad ? x : filter;
  }
};

struct ConvResult {
  Array array;
  CallInfo info;
  ConvExtents shapes;
};

// In these three, `convergence` has an element for each right-hand side, or each set of seeds.

struct IterationInfo {
  std::vector<Convergence> convergence;
  CallInfo info;
};

struct SolveResult {
  Array x;  // Like b, and row-major.
  std::vector<Convergence> convergence;
  CallInfo info;
};

struct PageRankResult {
  // Row-major, with a row for each set of seeds, or a vector unless they were a matrix. It has each
  // node's score, or with k, the best in falling order. It is f64 if the matrix is, and else f32.
  Array scores;
  std::optional<Array> ids;  // With k: the node of each score, as i32.
  std::vector<Convergence> convergence;
  CallInfo info;
  // If the nodes have labels: that of each element of `ids`, or without k, of each node.
  std::optional<Labels> labels;
};

// The hits of each query, the best first. There are fewer than k if it reaches fewer columns.
struct TopKResult {
  int64_t queries() const { return hits.rows(); }

  // These three take a query below queries(). The first borrows from `hits`.
  std::span<const int32_t> ids(int64_t query) const;
  std::vector<double> scores(int64_t query) const;
  std::vector<Label> labels(int64_t query) const;  // Empty if `hit_labels` is unset.

  // CSR, with a row for each query. Its i32 column indices are the ids, and its values the scores:
  // f64 if the matrix is, and else f32.
  Array hits;
  CallInfo info;
  // If the columns of op(A) have labels: that of each entry of `hits`.
  std::optional<Labels> hit_labels;
};

// All those of one version. A vector has only rows.
struct VersionLabels {
  std::string version;
  std::optional<Labels> rows;
  std::optional<Labels> columns;
};

// A format, a dtype or a kind of label is unset if it is one that this release does not know.
struct VersionInfo {
  std::string version;
  std::optional<Format> format = Format::kCsr;  // Dense, 2:4, 1:2, or CSR for any other.
  std::optional<DType> dtype = DType::kF64;
  std::vector<int64_t> shape;  // Of one item. A dense vector has one extent.
  std::optional<int64_t> batch;
  int64_t rows = 0;     // The first extent.
  int64_t columns = 0;  // The second, or 1.
  int64_t entries = 0;  // Of all items. Every element of a dense array counts.
  int64_t stored_bytes = 0;
  absl::Time create_time;
  std::optional<LabelKind> row_labels = LabelKind::kNone;
  std::optional<LabelKind> column_labels = LabelKind::kNone;
};

struct NameInfo {
  std::string name;
  int64_t generation = 0;
  std::string current;                // Empty while the name has only staged versions.
  std::vector<VersionInfo> versions;  // Oldest first.
};

// How one kernel did on a matrix, in its best variant.
struct Candidate {
  std::string kernel;
  int variant = 0;
  absl::Duration time;  // Of one product.
  int64_t bytes = 0;
  std::string failure;  // Why it could not be built or run. It then has no time.
};

// What serves the products of one op whose x has from min_width to max_width columns.
struct PlanInfo {
  std::optional<Op> op = Op::kNone;  // Unset if this release does not know it.
  std::string kernel;
  int64_t bytes = 0;
  int variant = 0;
  int64_t min_width = 0;
  int64_t max_width = 0;
  bool deterministic = false;         // It serves those products, and is not tuned.
  bool pending = false;               // Tuning is under way, and may choose another.
  int64_t timed_width = 0;            // 0 until the candidates have been timed.
  std::vector<Candidate> candidates;  // The fastest first.
  // It serves convolutions of any size, and is not tuned: fprop, or dgrad if the op is a transpose.
  bool convolution = false;
};

struct Description {
  NameInfo name;
  VersionInfo version;  // The pinned one, or else the current one, or else the newest staged.
  int64_t resident_bytes = 0;
  std::vector<PlanInfo> plans;
  // Only if it was asked for. Its symmetry is also unset if this release does not know it.
  std::optional<Structure> structure;
};

// Whom the server takes the caller for.
struct AccessInfo {
  // Each includes those before it.
  enum class Role : uint8_t { kRead, kWrite, kAdmin };

  std::string principal;                     // Empty if the server authenticates nobody.
  std::optional<Role> role = Role::kAdmin;   // Unset if this release does not know it.
  std::vector<std::string> prefixes = {""};  // The caller may use the names that start with one.
};

inline const char* NameOf(AccessInfo::Role role) {
  return std::array{"read", "write", "admin"}[static_cast<size_t>(role)];
}

// service.proto describes each limit.
struct ServerInfo {
  std::string release;
  std::string backend;
  std::string device;
  int64_t max_message_bytes = 0;
  int64_t max_admitted_bytes = 0;
  int64_t max_extent = 0;
  int64_t max_batch = 0;  // Calls that share a pass.
  int64_t max_items = 0;  // Items in an array's batch.
  int64_t max_calls = 0;
  int64_t max_streams = 0;
  absl::Duration idle_timeout;
  int64_t max_names = 0;
  int64_t max_stored_bytes = 0;  // 0 leaves that to the disk.
  int64_t cache_bytes = 0;
  int64_t resident_bytes = 0;
  int64_t workspace_bytes = 0;
  AccessInfo access;
};

}  // namespace sparsewire
