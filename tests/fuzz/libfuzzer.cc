// libFuzzer's entry points. It leaves the flags that start with two dashes to us:
//   sparsewire-fuzz --seeds=FOLDER           writes each target's seeds into FOLDER/TARGET/
//   sparsewire-fuzz --target=TARGET ...      fuzzes one target
#include <tbb/task_arena.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/io/file.h"
#include "tests/fuzz/promises.h"
#include "tests/fuzz/target.h"

namespace sparsewire {
namespace {

const FuzzTarget* chosen = nullptr;

void WriteSeeds(const std::filesystem::path& folder) {
  for (const FuzzTarget* target : kFuzzTargets) {
    std::filesystem::create_directories(folder / target->name);
    int number = 0;
    for (const std::string& seed : target->seeds()) {
      RequireOk(
          WriteFile(folder / target->name / absl::StrCat("seed-", ++number), absl::Cord(seed)));
    }
  }
}

void Choose(std::span<char*> arguments) {
  for (absl::string_view argument : arguments) {
    if (absl::ConsumePrefix(&argument, "--seeds=")) {
      WriteSeeds(std::string(argument));
      std::exit(EXIT_SUCCESS);
    }
    for (const FuzzTarget* target : kFuzzTargets) {
      if (argument == absl::StrCat("--target=", target->name)) chosen = target;
    }
  }
  if (chosen != nullptr) return;
  std::cerr << "Give --seeds=FOLDER, or --target= and one of:";
  for (const FuzzTarget* target : kFuzzTargets) std::cerr << " " << target->name;
  std::cerr << "\n";
  std::exit(EXIT_FAILURE);
}

}  // namespace
}  // namespace sparsewire

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  sparsewire::Choose(std::span(*argv, *argc));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // On one thread, an input takes the same path each time.
  static tbb::task_arena one_thread(1);
  one_thread.execute([&] {
    sparsewire::chosen->run({reinterpret_cast<const char*>(data), size}).IgnoreError();
  });
  return 0;
}
