# Every preset compiles the targets, so that the tests and the lint keep them in repair.
sparsewire_library(fuzz_targets
  SOURCES array_target.cc codec_target.cc file_targets.cc promises.cc samples.cc
  DEPS sparsewire::codec sparsewire::io sparsewire::test_support)
add_library(fuzz_entry_points OBJECT libfuzzer.cc)
target_link_libraries(fuzz_entry_points PUBLIC sparsewire::fuzz_targets)

if(SPARSEWIRE_SANITIZE MATCHES fuzzer)
  sparsewire_program(sparsewire-fuzz DEPS fuzz_entry_points)
  target_link_options(sparsewire-fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(sparsewire_fuzz_targets PRIVATE -O0)
endif()

sparsewire_test(fuzz_seeds_test SOURCES seeds_test.cc DEPS sparsewire::fuzz_targets)
