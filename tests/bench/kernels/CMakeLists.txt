find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

sparsewire_library(bench
  SOURCES contenders.cc exercise.cc json.cc measure.cc measurement.cc pattern.cc random.cc run.cc
          spot_check.cc stopwatch.cc suite.cc text.cc work.cc
          baselines/baseline.cc
  DEPS sparsewire::io sparsewire::kernels nlohmann_json::nlohmann_json TBB::tbb)

if(SPARSEWIRE_CUDA)
  target_sources(sparsewire_bench PRIVATE baselines/cusparse.cc baselines/sliced_ell.cu)
  set_property(SOURCE baselines/baseline.cc APPEND PROPERTY
               COMPILE_DEFINITIONS SPARSEWIRE_WITH_CUSPARSE)
endif()

sparsewire_program(sparsewire-bench SOURCES main.cc DEPS sparsewire::bench CLI11::CLI11)

# It runs once, and optimizing its templates would double the time to build it.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)
