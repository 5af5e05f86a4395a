#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <vector>

#include "tests/support/scratch_directory.h"

namespace sparsewire {

struct Outcome {
  int exit_code = 0;  // 128 plus the signal, if one ended the program.
  std::string out;    // What ReadLine has not taken.
  std::string err;
};

// One of the project's programs, running. It is looked for in $SPARSEWIRE_BIN_DIR, or else in the
// build's bin directory, unless it is given by an absolute path, as any other program may be. It is
// killed with this object, or when the thread that started it ends.
class Process {
 public:
  // `environment` holds NAME=VALUE, and overrides what the test program has. The programs' own
  // variables are not inherited.
  Process(const std::string& program, std::vector<std::string> arguments,
          std::vector<std::string> environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // The next line of standard output, without its end. Empty once the program has ended.
  std::string ReadLine();

  Outcome Wait();
  Outcome Stop(int signal);
  void Signal(int signal) const;

  // Sends SIGSTOP, and returns once it has taken effect.
  void Pause() const;

  // Until Wait or Stop.
  bool running() const { return pid_ > 0; }

  // Whether it has ended, so that Wait would not block.
  bool ended() const;

 private:
  ScratchDirectory directory_;
  pid_t pid_ = 0;
  std::FILE* out_ = nullptr;
};

// The absolute path of an outside program. Empty if it is not on the PATH.
std::string FindOnPath(const std::string& program);

// A port of 127.0.0.1 that is free now, for a program that cannot pick one itself.
int FreePort();

}  // namespace sparsewire
