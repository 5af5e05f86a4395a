#pragma once

namespace sparsewire {

// For programs that make or serve many calls, to be called first in main. It changes two settings
// of the whole process, and so the SDK leaves it to the program:
//
// - glibc keeps the buffers that gRPC frees, instead of faulting them in again for each call.
// - Abseil, as Debian builds it, stops looking for deadlocks at every lock that gRPC takes, which
//   it does under one global lock.
void TuneProcessForCalls();

}  // namespace sparsewire
