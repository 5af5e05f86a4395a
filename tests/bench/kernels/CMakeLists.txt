find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

sparsewire_library(bench
  SOURCES chart.cc contenders.cc exercise.cc json.cc markdown.cc measure.cc measurement.cc
          pattern.cc random.cc report.cc spot_check.cc stopwatch.cc suite.cc text.cc work.cc
  DEPS sparsewire::io sparsewire::kernels nlohmann_json::nlohmann_json)

# All of a program but its baselines.
sparsewire_library(bench_main SOURCES main.cc run.cc
  DEPS sparsewire::bench_conv CLI11::CLI11 TBB::tbb)
# It runs once, and optimizing its templates would double the time to build it.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

sparsewire_program(sparsewire-bench SOURCES baselines/baseline.cc DEPS sparsewire::bench_main)
if(SPARSEWIRE_CUDA)
  sparsewire_library(bench_cusparse SOURCES baselines/cusparse.cc baselines/sliced_ell.cu
    DEPS sparsewire::bench)
  target_link_libraries(sparsewire-bench PRIVATE sparsewire::bench_cusparse)
  target_compile_definitions(sparsewire-bench PRIVATE SPARSEWIRE_WITH_CUSPARSE)
endif()

# The CPU's baselines tie a program to the machine that built it, so they have one of their own.
sparsewire_program(sparsewire-bench-cpu SOURCES baselines/baseline.cc baselines/eigen.cc
  DEPS sparsewire::bench_main Eigen3::Eigen OpenMP::OpenMP_CXX)
set_target_properties(sparsewire-bench-cpu PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_definitions(sparsewire-bench-cpu PRIVATE SPARSEWIRE_WITH_EIGEN)
set_source_files_properties(baselines/eigen.cc PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

if(EXISTS "$ENV{MKLROOT}/include/mkl_spblas.h")
  set(SPARSEWIRE_MKL "$ENV{MKLROOT}" CACHE PATH "MKL, as a baseline of the benchmark" FORCE)
endif()
if(EXISTS "${SPARSEWIRE_MKL}/include/mkl_spblas.h")
  target_sources(sparsewire-bench-cpu PRIVATE baselines/mkl.cc)
  target_compile_definitions(sparsewire-bench-cpu PRIVATE SPARSEWIRE_WITH_MKL)
  target_include_directories(sparsewire-bench-cpu SYSTEM PRIVATE ${SPARSEWIRE_MKL}/include)
  target_link_libraries(sparsewire-bench-cpu PRIVATE ${SPARSEWIRE_MKL}/lib/libmkl_rt.so)
endif()

sparsewire_test(bench_test SOURCES bench_test.cc DEPS sparsewire::bench sparsewire::process)
add_dependencies(bench_test sparsewire-bench)
