#pragma once

#include <string>
#include <vector>

#include "client/cpp/requests.h"
#include "client/cpp/session.h"

namespace sparsewire {

// Names for what one call cannot fit in its messages. They are deleted with this object.
class Temporaries {
 public:
  // `deadline` is for all the transfers together.
  Temporaries(Session& session, absl::Time deadline) : session_(session), deadline_(deadline) {}
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries();

  // "tmp-" and 32 random hexadecimal digits.
  std::string NewName();

  // Replaces an array with a reference to a stored copy. A reference stays as it is.
  absl::Status Put(Source& source);

  absl::StatusOr<Result> Get(const std::string& reference, const Conversion& conversion = {});

 private:
  Session& session_;
  const absl::Time deadline_;
  std::vector<std::string> names_;
};

}  // namespace sparsewire
