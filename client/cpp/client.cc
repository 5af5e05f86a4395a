#include "client/cpp/client.h"

#include <utility>

#include "client/cpp/compress.h"
#include "client/cpp/conv2d.h"
#include "client/cpp/convert.h"
#include "client/cpp/iterations.h"
#include "client/cpp/multiply.h"
#include "client/cpp/replies.h"
#include "client/cpp/session.h"
#include "client/cpp/top_k.h"
#include "client/cpp/transfer.h"
#include "client/cpp/unsplit_calls.h"
#include "core/name.h"

namespace sparsewire {
namespace {

constexpr int kMostConnections = 1024;
constexpr int kNamesPerPage = 1000;

}  // namespace

Matrix::Matrix(std::shared_ptr<Session> session, std::string name, std::string version)
    : session_(std::move(session)), name_(std::move(name)), version_(std::move(version)) {}

std::string Matrix::reference() const { return Reference{name_, version_}.ToString(); }

absl::StatusOr<Matrix> Matrix::Pin(const CallOptions& options) const {
  ASSIGN_OR_RETURN(const Description description, Describe({.timeout = options.timeout}));
  if (version_.empty() && description.name.current.empty()) {
    return Error(reason::kVersionNotFound, Quoted(name_),
                 " has only staged versions; promote one, or open it as name@version");
  }
  return Matrix(session_, name_, description.version.version);
}

absl::StatusOr<Description> Matrix::Describe(const DescribeOptions& options) const {
  v1::DescribeRequest request;
  request.set_name(reference());
  request.set_picture_size(options.picture_size);
  ASSIGN_OR_RETURN(const auto response,
                   session_->Call<v1::DescribeResponse>(
                       "Describe", request, session_->Deadline(options.timeout), {name_}));
  return Decode(response);
}

absl::StatusOr<Array> Matrix::Get(const GetOptions& options) const {
  ASSIGN_OR_RETURN(Result result, GetMatrix(*session_, {name_, version_}, options));
  return std::move(result.array);
}

absl::StatusOr<VersionLabels> Matrix::GetLabels(const CallOptions& options) const {
  return GetLabelsOnly(*session_, {name_, version_}, session_->TransferDeadline(options.timeout));
}

absl::StatusOr<CallInfo> Matrix::Multiply(View x, MutableView y,
                                          const MultiplyOptions& options) const {
  return MultiplyViews(*session_, {*this, x, y, options});
}

void Matrix::MultiplyAsync(View x, MutableView y, const MultiplyOptions& options,
                           MultiplyCallback done) const {
  MultiplyViewsAsync(session_, {*this, x, y, options}, std::move(done));
}

absl::StatusOr<IterationInfo> Matrix::Solve(View b, MutableView x,
                                            const SolveOptions& options) const {
  return SolveViews(*session_, *this, b, x, options);
}

absl::StatusOr<PageRankResult> Matrix::PageRank(const PageRankOptions& options) const {
  return RankNodes(*session_, *this, options);
}

absl::StatusOr<TopKResult> Matrix::TopK(const Array& queries, const TopKOptions& options) const {
  return FetchHits(*session_, *this, queries, options);
}

absl::StatusOr<TopKResult> Matrix::TopK(const ByLabel& queries, const TopKOptions& options) const {
  return FetchHits(*session_, *this, queries, options);
}

Client::Client(std::shared_ptr<Session> session) : session_(std::move(session)) {}

absl::StatusOr<Matrix> Client::Pinned(absl::string_view name,
                                      const absl::StatusOr<StoredVersion>& stored) const {
  RETURN_IF_ERROR(stored.status());
  ASSIGN_OR_RETURN(Matrix matrix, BlameServer(Open(absl::StrCat(name, "@", stored->version))));
  matrix.generation_ = stored->generation;
  return matrix;
}

absl::StatusOr<Client> Client::Connect(absl::string_view address, const ClientOptions& options) {
  if (options.connections < 1 || options.connections > kMostConnections) {
    return Error(reason::kInvalidField, "connections is ", options.connections,
                 ", but must be between 1 and ", kMostConnections);
  }
  ASSIGN_OR_RETURN(const Endpoint endpoint, Endpoint::Of(address, options));
  Client client(std::make_shared<Session>(endpoint, options));
  RETURN_IF_ERROR(client.session_->transport.AwaitAnyMember(absl::Now() + options.timeout));
  // Calls take turns, so this opens every connection to a lone server, and no later call waits for
  // a handshake.
  for (int i = 0; i < options.connections; ++i) {
    const absl::StatusOr<ServerInfo> info = client.Info();
    if (!info.ok()) return endpoint.Explain(address, info.status());
    client.session_->server = *info;
  }
  return client;
}

absl::StatusOr<Matrix> Client::Put(absl::string_view name, const Array& array,
                                   const PutOptions& options) const {
  RETURN_IF_ERROR(CheckName(name));
  return Pinned(name, PutMatrix(*session_, name, array, options));
}

absl::StatusOr<Matrix> Client::Open(absl::string_view reference) const {
  ASSIGN_OR_RETURN(Reference parsed, Reference::Parse(reference));
  return Matrix(session_, std::move(parsed.name), std::move(parsed.version));
}

absl::StatusOr<std::vector<NameInfo>> Client::List(absl::string_view prefix,
                                                   const CallOptions& options) const {
  // The start of a name is itself a name.
  if (!prefix.empty()) RETURN_IF_ERROR(Prefixed("prefix: ", CheckName(prefix)));
  const absl::Time deadline = session_->Deadline(options.timeout);
  v1::ListRequest request;
  request.set_prefix(std::string(prefix));
  request.set_page_size(kNamesPerPage);
  std::vector<NameInfo> names;
  do {
    ASSIGN_OR_RETURN(const auto page, session_->Call<v1::ListResponse>("List", request, deadline));
    for (const v1::NameInfo& name : page.names()) {
      ASSIGN_OR_RETURN(names.emplace_back(), Decode(name));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return names;
}

absl::StatusOr<NameInfo> Client::Promote(absl::string_view reference,
                                         const WriteOptions& options) const {
  ASSIGN_OR_RETURN(const Reference parsed, Reference::Parse(reference));
  if (!parsed.pinned()) {
    return Error(reason::kInvalidName, Quoted(reference),
                 " names no version to promote; give it as name@version");
  }
  v1::PromoteRequest request;
  request.set_name(parsed.ToString());
  if (options.if_generation) request.set_if_generation(*options.if_generation);
  const Intent intent = {parsed.name, Intent::OfWrite(request.has_if_generation())};
  ASSIGN_OR_RETURN(const auto response,
                   session_->Call<v1::PromoteResponse>(
                       "Promote", request, session_->Deadline(options.timeout), intent));
  return Decode(response.name());
}

absl::Status Client::Delete(absl::string_view name, const WriteOptions& options) const {
  RETURN_IF_ERROR(CheckName(name));
  v1::DeleteRequest request;
  request.set_name(std::string(name));
  if (options.if_generation) request.set_if_generation(*options.if_generation);
  // A repeat could remove what another caller has put since.
  const Intent intent = {request.name(), Intent::Effect::kSingleWrite};
  return session_
      ->Call<v1::DeleteResponse>("Delete", request, session_->Deadline(options.timeout), intent)
      .status();
}

absl::StatusOr<CallInfo> Client::Multiply(const Array& a, View x, MutableView y,
                                          const MultiplyOptions& options) const {
  return MultiplyViews(*session_, {a, x, y, options});
}

void Client::MultiplyAsync(const Array& a, View x, MutableView y, const MultiplyOptions& options,
                           MultiplyCallback done) const {
  MultiplyViewsAsync(session_, {a, x, y, options}, std::move(done));
}

absl::StatusOr<Result> Client::Multiply(const Product& product, const CallOptions& options) const {
  return FetchProduct(*session_, product, options);
}

absl::StatusOr<Result> Client::Elementwise(const Mapping& mapping,
                                           const CallOptions& options) const {
  return Fetch(*session_, mapping, options);
}

absl::StatusOr<Result> Client::Chain(const ProductChain& chain, const CallOptions& options) const {
  return Fetch(*session_, chain, options);
}

absl::StatusOr<Result> Client::Convert(const Operand& source, const Conversion& conversion,
                                       const CallOptions& options) const {
  return FetchConverted(*session_, source, conversion, options);
}

absl::StatusOr<Matrix> Client::MultiplyInto(absl::string_view name, const Product& product,
                                            const StoreOptions& options) const {
  return Pinned(name, StoreProduct(*session_, name, product, options));
}

absl::StatusOr<Matrix> Client::ElementwiseInto(absl::string_view name, const Mapping& mapping,
                                               const StoreOptions& options) const {
  return Pinned(name, Store(*session_, name, mapping, options));
}

absl::StatusOr<Matrix> Client::ChainInto(absl::string_view name, const ProductChain& chain,
                                         const StoreOptions& options) const {
  return Pinned(name, Store(*session_, name, chain, options));
}

absl::StatusOr<Matrix> Client::ConvertInto(absl::string_view name, const Operand& source,
                                           const Conversion& conversion,
                                           const StoreOptions& options) const {
  return Pinned(name, StoreConverted(*session_, name, source, conversion, options));
}

absl::StatusOr<CompressResult> Client::Compress(const Operand& source,
                                                const Compression& compression,
                                                const CallOptions& options) const {
  return FetchCompressed(*session_, source, compression, options);
}

absl::StatusOr<StoredCompression> Client::CompressInto(absl::string_view name,
                                                       const Operand& source,
                                                       const Compression& compression,
                                                       const StoreOptions& options) const {
  CompressionReport report;
  ASSIGN_OR_RETURN(Matrix matrix, Pinned(name, StoreCompressed(*session_, name, source, compression,
                                                               options, report)));
  return StoredCompression{std::move(matrix), report};
}

absl::StatusOr<ConvResult> Client::Conv2d(const Convolution& convolution,
                                          const CallOptions& options) const {
  return FetchConvolution(*session_, convolution, options);
}

absl::StatusOr<StoredConvolution> Client::Conv2dInto(absl::string_view name,
                                                     const Convolution& convolution,
                                                     const StoreOptions& options) const {
  ConvExtents shapes;
  ASSIGN_OR_RETURN(Matrix matrix,
                   Pinned(name, StoreConvolution(*session_, name, convolution, options, shapes)));
  return StoredConvolution{std::move(matrix), shapes};
}

absl::StatusOr<SolveResult> Client::Solve(const LinearSystem& system,
                                          const CallOptions& options) const {
  return Fetch(*session_, system, options);
}

absl::StatusOr<PageRankResult> Client::PageRank(const RandomWalk& walk,
                                                const CallOptions& options) const {
  return Fetch(*session_, walk, options);
}

absl::StatusOr<StoredIteration> Client::SolveInto(absl::string_view name,
                                                  const LinearSystem& system,
                                                  const StoreOptions& options) const {
  IterationInfo outcome;
  ASSIGN_OR_RETURN(Matrix matrix, Pinned(name, Store(*session_, name, system, options, outcome)));
  return StoredIteration{std::move(matrix), std::move(outcome.convergence),
                         std::move(outcome.info)};
}

absl::StatusOr<StoredIteration> Client::PageRankInto(absl::string_view name, const RandomWalk& walk,
                                                     const StoreOptions& options) const {
  IterationInfo outcome;
  ASSIGN_OR_RETURN(Matrix matrix, Pinned(name, Store(*session_, name, walk, options, outcome)));
  return StoredIteration{std::move(matrix), std::move(outcome.convergence),
                         std::move(outcome.info)};
}

absl::StatusOr<TopKResult> Client::TopK(const Search& search, const CallOptions& options) const {
  return FetchHits(*session_, search, options);
}

absl::StatusOr<Matrix> Client::TopKInto(absl::string_view name, const Search& search,
                                        const StoreOptions& options) const {
  return Pinned(name, StoreHits(*session_, name, search, options));
}

absl::StatusOr<ServerInfo> Client::Info(const CallOptions& options) const {
  return session_->Info(session_->Deadline(options.timeout));
}

int64_t Client::refusals() const { return session_->transport.refusals(); }

}  // namespace sparsewire
