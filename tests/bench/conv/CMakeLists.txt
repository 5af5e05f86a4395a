sparsewire_library(bench_conv SOURCES layers.cc run.cc DEPS sparsewire::bench_two_four)
if(SPARSEWIRE_CUDA)
  target_compile_definitions(sparsewire_bench_conv PRIVATE SPARSEWIRE_WITH_CUDA)
endif()

add_test(NAME ConvBench.TimesAndChecksALayer
         COMMAND sparsewire-bench conv --images 1 --filter 14x14-256-1024)
set_tests_properties(ConvBench.TimesAndChecksALayer PROPERTIES LABELS local)
