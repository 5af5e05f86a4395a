cmake_minimum_required(VERSION 3.25)
project(Sparsewire VERSION 0.1.0 LANGUAGES C CXX)

option(SPARSEWIRE_CUDA "Build the CUDA back end if nvcc is found" ON)
option(SPARSEWIRE_TESTS "Build the tests" ON)
option(SPARSEWIRE_BENCHMARKS "Build the benchmarks with the tests" ON)
option(SPARSEWIRE_WERROR "Treat warnings as errors" OFF)
set(SPARSEWIRE_SANITIZE "" CACHE STRING "The value of -fsanitize=, if any")

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(proto)
add_subdirectory(client)
add_subdirectory(server)

if(SPARSEWIRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
