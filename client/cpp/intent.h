#pragma once

#include <cstdint>
#include <string>

namespace sparsewire {

// What the transport must know of a call, beside its bytes, to route it and to repeat it.
struct Intent {
  enum class Effect : uint8_t {
    kRead,
    kRepeatableWrite,  // A second run finds its work done.
    kSingleWrite,      // A second run could fail, or do more, because of the first.
  };

  // A write that has run changes the generation that its repeat would ask for.
  static Effect OfWrite(bool has_if_generation) {
    return has_if_generation ? Effect::kSingleWrite : Effect::kRepeatableWrite;
  }

  std::string matrix;  // A name with no pin. Empty if the call is about none.
  Effect effect = Effect::kRead;
  // It goes on after its write, so that a server which stops may end it with the write done.
  bool waits = false;
  // It is worth an attempt at each member, but no pause.
  bool hurried = false;
};

}  // namespace sparsewire
