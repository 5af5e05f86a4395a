// A product as a series of requests, each for a tile of the result: some columns of some items.
// Most products are one tile. Blocking and asynchronous calls share this, so it sends nothing
// itself.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/cord.h"
#include "client/cpp/requests.h"
#include "client/cpp/slices.h"
#include "core/canonical.h"

namespace sparsewire {

// The most bytes that a tile's request, or its reply, is meant to take.
int64_t TileBudget(const ServerInfo& server);

// How many of `count` equal shares of `bytes` fit in `room`, but at least one.
int64_t SharesThatFit(int64_t count, int64_t bytes, int64_t room);

// Whether all that a tile needs a part of is an array, and all else but A stays the same
// throughout.
bool CanBeTiled(const Terms& terms);

// That the caller's y can take a result.
absl::Status CheckHolds(const Outline& y, const Outline& result);

// Tiles go one after another, since together they could overload the server, and the first reply
// pins the matrix for the rest. One that is refused as TOO_LARGE is halved and tried again.
class TiledProduct {
 public:
  // The terms pass CanBeTiled, and `y` outlines the result. A named batch has to go with all its
  // items.
  TiledProduct(Terms terms, Outline y, bool a_is_named_batch, const ServerInfo& server);

  bool is_whole() const;
  bool done() const { return done_; }
  const CallInfo& info() const { return *info_; }

  // These two alternate until done. TOO_LARGE means that not even the smallest tile fits.
  absl::StatusOr<absl::Cord> NextRequest();
  absl::Status Take(const absl::StatusOr<absl::Cord>& reply);

  // Moves the tiles that have come to their places. `y` is the first item, and any others follow
  // it.
  void Deliver(MutableView y);

 private:
  struct Tile {
    Run items;
    Run columns;
  };
  struct Answer {
    Tile tile;
    absl::Cord elements;  // Still in gRPC's slices.
  };

  void PlanTiles();
  bool CanCutColumns() const;
  Tile TileAt(int64_t item, int64_t column) const;
  Terms TermsOf(const Tile& tile) const;
  bool Halve();
  absl::Status Accept(const absl::Cord& reply);
  absl::Status Located(const absl::Status& fault) const;

  Terms terms_;
  Outline y_;
  bool cuts_items_;
  int64_t limit_;
  int64_t budget_;

  int64_t most_items_;
  int64_t most_columns_;
  Tile tile_;
  bool done_ = false;
  std::vector<Answer> answers_;
  std::optional<CallInfo> info_;
};

}  // namespace sparsewire
