#include "client/cpp/tiled_product.h"

#include <algorithm>
#include <utility>

#include "client/cpp/replies.h"
#include "core/dense.h"
#include "proto/array_codec.h"
#include "proto/wire.h"

namespace sparsewire {
namespace {

// For the fields of a message other than its payloads.
constexpr int64_t kHeaderBytes = kKiB;

// The server charges a call several times its request and its result, and may still hold one tile
// when the next comes.
constexpr int64_t kTilesAdmitted = 16;

// Some items of A are another matrix, whose rows a kernel may add up in another order.
bool NeedsAllItems(const Terms& terms) {
  const auto* a = std::get_if<Array>(&terms.a);
  return terms.deterministic && a != nullptr && a->batch;
}

// Decoding an array and checking its outline need only the sizes of its payloads.
absl::StatusOr<Outline> OutlineOf(const v1::Array& y, const std::vector<absl::Cord>& payloads) {
  std::vector<Buffer> sizes;
  sizes.reserve(payloads.size());
  for (const absl::Cord& payload : payloads) sizes.emplace_back(nullptr, payload.size());
  ASSIGN_OR_RETURN(Array array, DecodeArray(y, sizes));
  ASSIGN_OR_RETURN(const Dense dense, Dense::From(std::move(array)));
  if (!y.values().has_payload() || !y.strides().empty() || y.has_batch_stride()) {
    return Error(reason::kInvalidField, "y is not one row-major payload");
  }
  return Outline::Of(dense.array());
}

}  // namespace

int64_t TileBudget(const ServerInfo& server) {
  return std::min(server.max_message_bytes - kHeaderBytes,
                  server.max_admitted_bytes / kTilesAdmitted);
}

int64_t SharesThatFit(int64_t count, int64_t bytes, int64_t room) {
  if (bytes <= room) return count;
  return std::max<int64_t>(room / DivideUp(bytes, count), 1);
}

bool CanBeTiled(const Terms& terms) {
  const StatedEpilogue<Source>& epilogue = terms.epilogue;
  const auto is_array = [](const std::optional<Source>& source) {
    return !source || std::holds_alternative<Array>(*source);
  };
  const auto is_fixed = [&](const std::optional<Source>& source) {
    return is_array(source) || std::get<Reference>(*source).pinned();
  };
  return std::holds_alternative<Array>(terms.x) && is_array(epilogue.c) &&
         is_array(epilogue.scale_per_column) && is_array(epilogue.bias_per_column) &&
         is_fixed(epilogue.scale_per_row) && is_fixed(epilogue.bias_per_row);
}

absl::Status CheckHolds(const Outline& y, const Outline& result) {
  if (y.dtype != result.dtype) {
    return Error(reason::kDTypeMismatch, "y is ", NameOf(y.dtype), ", but the result is ",
                 NameOf(result.dtype));
  }
  if (y.rows() != result.rows() || y.columns() != result.columns() || y.batch != result.batch) {
    return Error(reason::kShapeMismatch, "y is ", ShapeText(y.shape, y.batch),
                 ", but the result is ", ShapeText(result.shape, result.batch));
  }
  return absl::OkStatus();
}

TiledProduct::TiledProduct(Terms terms, Outline y, bool a_is_named_batch, const ServerInfo& server)
    : terms_(std::move(terms)),
      y_(std::move(y)),
      cuts_items_(!a_is_named_batch && !NeedsAllItems(terms_)),
      limit_(server.max_message_bytes),
      budget_(TileBudget(server)),
      most_items_(y_.items()),
      most_columns_(y_.columns()) {
  terms_.epilogue.order = Order::kRowMajor;
  PlanTiles();
  tile_ = TileAt(0, 0);
}

void TiledProduct::PlanTiles() {
  const auto result_bytes = [&](int64_t items) {
    return SaturatingProduct(items, y_.rows(), y_.columns(), SizeOf(y_.dtype));
  };
  if (cuts_items_ && y_.items() > 1) {
    int64_t shared = 0;
    int64_t divided = 0;
    for (const Source* source : terms_.sources()) {
      const auto* array = std::get_if<Array>(source);
      (array != nullptr && array->held_items() > 1 ? divided : shared) += InlineBytes(*source);
    }
    most_items_ =
        std::min(SharesThatFit(y_.items(), divided, std::max<int64_t>(budget_ - shared, 0)),
                 SharesThatFit(y_.items(), result_bytes(y_.items()), budget_));
    if (most_items_ > 1) return;
  }
  tile_ = TileAt(0, 0);
  if (!CanCutColumns()) return;
  const Terms first = TermsOf(tile_);
  const StatedEpilogue<Source>& epilogue = first.epilogue;
  const int64_t divided = InlineBytes(first.x) + InlineBytes(epilogue.c) +
                          InlineBytes(epilogue.scale_per_column) +
                          InlineBytes(epilogue.bias_per_column);
  const int64_t shared = InlineBytes(first.a) + InlineBytes(epilogue.scale_per_row) +
                         InlineBytes(epilogue.bias_per_row);
  most_columns_ =
      std::min(SharesThatFit(y_.columns(), divided, std::max<int64_t>(budget_ - shared, 0)),
               SharesThatFit(y_.columns(), result_bytes(most_items_), budget_));
}

bool TiledProduct::is_whole() const {
  return tile_.items.count == y_.items() && tile_.columns.count == y_.columns();
}

// An inline matrix goes again with each run of columns, so it may take at most half of a tile.
bool TiledProduct::CanCutColumns() const {
  if (tile_.columns.count <= 1) return false;
  const auto* a = std::get_if<Array>(&terms_.a);
  return a == nullptr || BytesToSend(ItemsOf(*a, tile_.items)) <= budget_ / 2;
}

TiledProduct::Tile TiledProduct::TileAt(int64_t item, int64_t column) const {
  return {{item, std::min(most_items_, y_.items() - item)},
          {column, std::min(most_columns_, y_.columns() - column)}};
}

Terms TiledProduct::TermsOf(const Tile& tile) const {
  Terms part = terms_;
  StatedEpilogue<Source>& epilogue = part.epilogue;
  const auto cut = [&](Source& source) {
    source = ColumnsOf(ItemsOf(std::get<Array>(source), tile.items), tile.columns);
  };
  if (auto* a = std::get_if<Array>(&part.a)) *a = ItemsOf(*a, tile.items);
  cut(part.x);
  if (epilogue.c) cut(*epilogue.c);
  for (std::optional<Source>* vector : {&epilogue.scale_per_column, &epilogue.bias_per_column}) {
    if (*vector) *vector = ColumnsOf(AsRow(std::get<Array>(**vector)), tile.columns);
  }
  return part;
}

bool TiledProduct::Halve() {
  const bool by_items = cuts_items_ && tile_.items.count > 1;
  if (!by_items && !CanCutColumns()) return false;
  (by_items ? tile_.items : tile_.columns).count /= 2;
  return true;
}

absl::StatusOr<absl::Cord> TiledProduct::NextRequest() {
  // Items differ in size, so one tile that is too large says nothing about the next.
  while (true) {
    absl::StatusOr<absl::Cord> request =
        is_whole() ? terms_.Request(limit_) : TermsOf(tile_).Request(limit_);
    if (request.ok()) return request;
    if (!Halve()) return Located(request.status());
  }
}

absl::Status TiledProduct::Take(const absl::StatusOr<absl::Cord>& reply) {
  if (IsTooLarge(reply.status()) && Halve()) {
    most_items_ = tile_.items.count;
    most_columns_ = tile_.columns.count;
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Located(reply.ok() ? Accept(*reply) : reply.status()));
  if (tile_.columns.end() < y_.columns()) {
    tile_.columns = TileAt(tile_.items.first, tile_.columns.end()).columns;
  } else {
    done_ = tile_.items.end() == y_.items();
    tile_ = TileAt(tile_.items.end(), 0);
  }
  return absl::OkStatus();
}

absl::Status TiledProduct::Accept(const absl::Cord& reply) {
  v1::MultiplyResponse response;
  ASSIGN_OR_RETURN(std::vector<absl::Cord> payloads, BlameServer(ParseReply(reply, response)));
  ASSIGN_OR_RETURN(const Outline result, BlameServer(OutlineOf(response.y(), payloads)));
  RETURN_IF_ERROR(CheckHolds({.dtype = y_.dtype,
                              .shape = {y_.rows(), tile_.columns.count},
                              .batch = y_.batch ? std::optional(tile_.items.count) : std::nullopt},
                             result));
  answers_.push_back({tile_, std::move(payloads[response.y().values().payload()])});

  CallInfo info = Decode(response.info());
  if (info_) {
    info_->queue_time += info.queue_time;
    info_->compute_time += info.compute_time;
    return absl::OkStatus();
  }
  if (auto* a = std::get_if<Reference>(&terms_.a)) a->version = info.version;
  info_ = std::move(info);
  return absl::OkStatus();
}

// The server counts positions from the start of the tile.
absl::Status TiledProduct::Located(const absl::Status& fault) const {
  if (fault.ok() || is_whole()) return fault;
  const auto text = [](const char* what, Run run) {
    return absl::StrCat(what, " ", run.first, " to ", run.end() - 1);
  };
  return Suffixed(fault, absl::StrCat(" (in the part with ",
                                      y_.batch ? text("items", tile_.items) + " and " : "",
                                      text("columns", tile_.columns), ")"));
}

void TiledProduct::Deliver(MutableView y) {
  // Items that follow each other are the rows of one taller matrix.
  y.layout.rows *= y_.items();
  for (const auto& [tile, elements] : std::exchange(answers_, {})) {
    const MutableView place = y.Rows(tile.items.first * y_.rows(), tile.items.count * y_.rows())
                                  .Columns(tile.columns.first, tile.columns.count);
    if (place.layout.IsRowMajor()) {
      CopyPayload(elements, place.data);
    } else {
      const Buffer rows = GatherPayloads({&elements, 1}).front();
      CopyElements({rows.data(), y.dtype, Layout::RowMajor(place.rows(), place.columns())}, place);
    }
  }
}

}  // namespace sparsewire
