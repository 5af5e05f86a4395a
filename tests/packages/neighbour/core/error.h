// It has the path of one of Sparsewire's own headers.
#pragma once

namespace neighbour {

struct Error {
  bool happened = false;
};

}  // namespace neighbour
