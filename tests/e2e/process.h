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
// build's bin directory, and is killed with this object or with the test program.
class Process {
 public:
  // `environment` holds NAME=VALUE, and overrides what the test program has.
  Process(const std::string& program, std::vector<std::string> arguments,
          std::vector<std::string> environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // The next line of standard output, without its end. Empty once the program has ended.
  std::string ReadLine();

  Outcome Wait();
  Outcome Stop(int signal);
  bool running() const { return pid_ > 0; }

 private:
  ScratchDirectory directory_;
  pid_t pid_ = 0;
  std::FILE* out_ = nullptr;
};

}  // namespace sparsewire
