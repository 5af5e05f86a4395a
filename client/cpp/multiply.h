// The Multiply call: in one message where that will do, else in tiles, and otherwise by name.
#pragma once

#include <memory>

#include "client/cpp/client.h"
#include "client/cpp/stored_version.h"

namespace sparsewire {

struct ViewProduct {
  Operand a;
  View x;
  MutableView y;
  const MultiplyOptions& options;
};

absl::StatusOr<CallInfo> MultiplyViews(Session& session, const ViewProduct& call);

// Takes a share in the session, as `done` may drop the caller's before this returns.
void MultiplyViewsAsync(std::shared_ptr<Session> session, const ViewProduct& call,
                        MultiplyCallback done);

absl::StatusOr<Result> FetchProduct(Session& session, const Product& product,
                                    const CallOptions& options);

absl::StatusOr<StoredVersion> StoreProduct(Session& session, absl::string_view name,
                                           const Product& product, const StoreOptions& options);

}  // namespace sparsewire
