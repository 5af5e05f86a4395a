sparsewire_library(bench_two_four SOURCES compression.cc run.cc weights.cc DEPS sparsewire::bench)
if(SPARSEWIRE_CUDA)
  target_compile_definitions(sparsewire_bench_two_four PRIVATE SPARSEWIRE_WITH_CUDA)
endif()

sparsewire_test(two_four_bench_test SOURCES two_four_bench_test.cc
  DEPS sparsewire::bench_two_four sparsewire::process)
add_dependencies(two_four_bench_test sparsewire-bench)

add_test(NAME TwoFourTables.JoinOursWithThePeers
         COMMAND python3 -B -m unittest tests/bench/two_four/tables_test.py
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(TwoFourTables.JoinOursWithThePeers PROPERTIES LABELS local)
