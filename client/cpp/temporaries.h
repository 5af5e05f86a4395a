#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cpp/session.h"
#include "client/cpp/sources.h"

namespace sparsewire {

// Names for what one call cannot fit in its messages. They are deleted with this object.
class Temporaries {
 public:
  // `deadline` is for all the transfers together.
  Temporaries(Session& session, absl::Time deadline) : session_(session), deadline_(deadline) {}
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries();

  absl::Time deadline() const { return deadline_; }

  // Whether `status` is TOO_LARGE, so that parts or names are worth a try. The server gives that
  // reason for its other limits too, so its last refusal is kept for Explained.
  bool NoteTooLarge(const absl::Status& status);

  // If `failure` is only that temporary names cannot be had, and the server has refused the call,
  // that refusal with a word on the names. Otherwise `failure`.
  absl::Status Explained(const absl::Status& failure) const;

  // A random one, as in core/name.h, under the caller's first prefix that leaves room for it. Fails
  // if the caller may not write such a name.
  absl::StatusOr<std::string> NewName();

  // Replaces an array with a reference to a stored copy. A reference stays as it is.
  absl::Status Put(Source& source);

  absl::StatusOr<Result> Get(const Reference& reference, const Conversion& conversion = {});

 private:
  Session& session_;
  const absl::Time deadline_;
  absl::Status refusal_;
  std::optional<std::string> prefix_;
  std::vector<std::string> names_;
};

}  // namespace sparsewire
