#include "client/cpp/multiply.h"

#include <utility>

#include "client/cpp/by_name.h"
#include "client/cpp/pinning.h"
#include "client/cpp/requests.h"
#include "client/cpp/session.h"
#include "client/cpp/temporaries.h"
#include "client/cpp/tiled_product.h"
#include "client/cpp/views.h"
#include "core/dense.h"
#include "core/product_types.h"

namespace sparsewire {
namespace {

Outline OutlineOf(View y) { return {.dtype = y.dtype, .shape = {y.rows(), y.columns()}}; }

// Tiles cut all the operands alike, so they must agree with the result where it may be cut.
absl::Status CheckCutsAlike(const char* field, const Source& source, const Outline& y,
                            bool has_its_columns) {
  const auto* array = std::get_if<Array>(&source);
  if (array == nullptr || ((!has_its_columns || array->columns() == y.columns()) &&
                           (!array->batch || array->batch == y.batch))) {
    return absl::OkStatus();
  }
  return Error(reason::kShapeMismatch, field, " is ", ShapeText(array->shape, array->batch),
               ", but y is ", ShapeText(y.shape, y.batch));
}

absl::Status CheckCutsAlike(const Terms& terms, const Outline& y) {
  const StatedEpilogue<Source>& epilogue = terms.epilogue;
  RETURN_IF_ERROR(CheckCutsAlike("a", terms.a, y, false));
  RETURN_IF_ERROR(CheckCutsAlike("x", terms.x, y, true));
  RETURN_IF_ERROR(
      CheckVector("scale_per_column", epilogue.scale_per_column, y.columns(), "column"));
  RETURN_IF_ERROR(CheckVector("bias_per_column", epilogue.bias_per_column, y.columns(), "column"));
  return epilogue.c ? CheckCutsAlike("c", *epilogue.c, y, true) : absl::OkStatus();
}

Array Shared(Array dense, const std::shared_ptr<const void>& owner) {
  if (owner == nullptr) return dense;
  const Elements& values = dense.values;
  const std::shared_ptr<void> data(owner, const_cast<std::byte*>(values.data()));
  dense.values = {values.dtype(), Buffer(data, values.bytes())};
  return dense;
}

absl::StatusOr<Terms> TermsOf(const ViewProduct& call) {
  const MultiplyOptions& options = call.options;
  RETURN_IF_ERROR(CheckDestination("y", call.y));
  const Product product = {
      call.a,
      Shared(DenseView(call.x), options.owner_of_x),
      options.op,
      {options.alpha, options.beta, IfSet(options.c), IfSet(options.scale_per_row),
       IfSet(options.scale_per_column), IfSet(options.bias_per_row), IfSet(options.bias_per_column),
       options.activation, options.gate, options.pairing, call.y.dtype},
      options.deterministic};
  ASSIGN_OR_RETURN(Terms terms, Terms::Of(product));
  RETURN_IF_ERROR(CheckCutsAlike(terms, OutlineOf(call.y)));
  return terms;
}

// A blocking product, whose operands give way to temporary names as they prove too large.
class AnySizeProduct {
 public:
  AnySizeProduct(Session& session, Terms terms, Deadlines deadlines)
      : session_(session),
        terms_(std::move(terms)),
        deadlines_(deadlines),
        a_is_inline_(std::holds_alternative<Array>(terms_.a)),
        temporaries_(session, deadlines.transfer) {}

  // Writes y only if all goes well.
  absl::StatusOr<CallInfo> Into(MutableView y) {
    absl::StatusOr<CallInfo> info = InTiles(OutlineOf(y), y, /*as_they_come=*/false);
    if (!temporaries_.NoteTooLarge(info.status())) return info;
    ASSIGN_OR_RETURN(Result result, ByName());
    RETURN_IF_ERROR(CheckHolds(OutlineOf(y), Outline::Of(result.array)));
    ASSIGN_OR_RETURN(const Dense dense, BlameServer(Dense::From(std::move(result.array))));
    CopyElements(dense.view(), y);
    return std::move(result.info);
  }

  // The size of the result is worked out only once the server has refused it, as that takes a call.
  absl::StatusOr<Result> Fetch() {
    v1::MultiplyResponse response;
    const auto payloads = session_.Send("Multiply", terms_.Request(limit()), response,
                                        deadlines_.message, IntentOf(terms_));
    if (payloads.ok()) return Decode(response.y(), *payloads, response.info());
    if (!temporaries_.NoteTooLarge(payloads.status())) return payloads.status();
    if (CanBeTiled(terms_)) {
      absl::StatusOr<Result> result = FetchInTiles();
      if (!temporaries_.NoteTooLarge(result.status()))
        return InOrder(std::move(result), terms_.epilogue.order);
    }
    return InOrder(ByName(), terms_.epilogue.order);
  }

 private:
  int64_t limit() const { return session_.server.max_message_bytes; }

  absl::StatusOr<Result> FetchInTiles() {
    ASSIGN_OR_RETURN(const Outline a, PinSource(session_, terms_.a, deadlines_.transfer));
    a_is_named_batch_ = !a_is_inline_ && a.batch.has_value();
    const auto& x = std::get<Array>(terms_.x);
    Outline y = {.dtype = terms_.epilogue.dtype.value_or(UsualResultDType(x.dtype())),
                 .shape = x.shape,
                 .batch = a.batch ? a.batch : x.batch};
    y.shape[0] = terms_.op == Op::kNone ? a.rows() : a.columns();
    if (terms_.epilogue.gate != Gate::kNone) y.shape[0] /= 2;
    RETURN_IF_ERROR(CheckCutsAlike(terms_, y));
    ASSIGN_OR_RETURN(const Buffer memory, AllocateResult(y));
    const MutableView first_item(memory.data(), y.dtype, Layout::RowMajor(y.rows(), y.columns()));
    ASSIGN_OR_RETURN(CallInfo info, InTiles(y, first_item, /*as_they_come=*/true));
    return Result{{.shape = y.shape, .values = {y.dtype, memory}, .batch = y.batch},
                  std::move(info)};
  }

  absl::StatusOr<CallInfo> InTiles(const Outline& outline, MutableView y, bool as_they_come) {
    absl::StatusOr<CallInfo> info = SendTiles(outline, y, as_they_come);
    const auto* a = std::get_if<Array>(&terms_.a);
    if (!temporaries_.NoteTooLarge(info.status()) || a == nullptr ||
        BytesToSend(*a) <= TileBudget(session_.server) / 2) {
      return info;
    }
    a_is_named_batch_ = a->batch.has_value();
    RETURN_IF_ERROR(temporaries_.Put(terms_.a));
    deadlines_.message = deadlines_.transfer;
    return SendTiles(outline, y, as_they_come);
  }

  absl::StatusOr<CallInfo> SendTiles(const Outline& outline, MutableView y, bool as_they_come) {
    TiledProduct tiles(terms_, outline, a_is_named_batch_, session_.server);
    const Intent intent = IntentOf(terms_);
    while (!tiles.done()) {
      ASSIGN_OR_RETURN(absl::Cord request, tiles.NextRequest());
      const absl::Time deadline = tiles.is_whole() ? deadlines_.message : deadlines_.transfer;
      RETURN_IF_ERROR(tiles.Take(
          session_.transport.Call(MethodPath("Multiply"), std::move(request), deadline, intent)));
      if (as_they_come || tiles.done()) tiles.Deliver(y);
    }
    return AsAsked(tiles.info());
  }

  absl::StatusOr<Result> ByName() {
    ASSIGN_OR_RETURN(Result result, FetchByName(session_, terms_, temporaries_));
    return Result{std::move(result.array), AsAsked(std::move(result.info))};
  }

  // The version of a temporary name means nothing to the caller.
  CallInfo AsAsked(CallInfo info) const {
    if (a_is_inline_) info.version.clear();
    return info;
  }

  Session& session_;
  Terms terms_;
  Deadlines deadlines_;
  const bool a_is_inline_;
  bool a_is_named_batch_ = false;
  Temporaries temporaries_;
};

// An asynchronous product, which owns its operands.
class PendingProduct {
 public:
  PendingProduct(TiledProduct tiles, MutableView y, MultiplyCallback done)
      : tiles_(std::move(tiles)), y_(y), done_(std::move(done)) {}

  // These two return the next request, or else have run the callback.
  std::optional<absl::Cord> Next() {
    absl::StatusOr<absl::Cord> request = tiles_.NextRequest();
    if (request.ok()) return *std::move(request);
    return Fail(request.status());
  }

  std::optional<absl::Cord> operator()(const absl::StatusOr<absl::Cord>& reply) {
    if (const absl::Status status = tiles_.Take(reply); !status.ok()) return Fail(status);
    if (!tiles_.done()) return Next();
    tiles_.Deliver(y_);
    done_(tiles_.info());
    return std::nullopt;
  }

  bool is_whole() const { return tiles_.is_whole(); }

 private:
  std::nullopt_t Fail(const absl::Status& status) {
    // The server may mean any of its limits.
    const char* way_on =
        RequestIdOf(status).empty()
            ? "; the blocking Multiply can go by name"
            : "; past the limit of a message, the blocking Multiply can go by name";
    done_(IsTooLarge(status) ? Suffixed(status, way_on) : status);
    return std::nullopt;
  }

  TiledProduct tiles_;
  MutableView y_;
  MultiplyCallback done_;
};

}  // namespace

absl::StatusOr<CallInfo> MultiplyViews(Session& session, const ViewProduct& call) {
  ASSIGN_OR_RETURN(Terms terms, TermsOf(call));
  return AnySizeProduct(session, std::move(terms), session.DeadlinesOf(call.options.timeout))
      .Into(call.y);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the share is what keeps the session alive.
void MultiplyViewsAsync(std::shared_ptr<Session> session, const ViewProduct& call,
                        MultiplyCallback done) {
  const Deadlines deadlines = session->DeadlinesOf(call.options.timeout);
  absl::StatusOr<Terms> terms = TermsOf(call);
  if (!terms.ok()) return done(terms.status());
  // Messages share memory that is owned, so this takes the place of their copy.
  for (Source* source : terms->sources()) {
    if (auto* array = std::get_if<Array>(source)) *array = Owned(*array);
  }
  Intent intent = IntentOf(*terms);
  PendingProduct product({*std::move(terms), OutlineOf(call.y), false, session->server}, call.y,
                         std::move(done));
  std::optional<absl::Cord> request = product.Next();
  if (!request) return;
  const absl::Time deadline = product.is_whole() ? deadlines.message : deadlines.transfer;
  session->transport.CallAsync(MethodPath("Multiply"), *std::move(request), deadline,
                               std::move(product), std::move(intent));
}

absl::StatusOr<Result> FetchProduct(Session& session, const Product& product,
                                    const CallOptions& options) {
  ASSIGN_OR_RETURN(Terms terms, Terms::Of(product));
  return AnySizeProduct(session, std::move(terms), session.DeadlinesOf(options.timeout)).Fetch();
}

absl::StatusOr<StoredVersion> StoreProduct(Session& session, absl::string_view name,
                                           const Product& product, const StoreOptions& options) {
  return StoreUnder(session, name, Terms::Of(product), options);
}

}  // namespace sparsewire
