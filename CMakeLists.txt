cmake_minimum_required(VERSION 3.25)
project(Sparsewire VERSION 0.1.0 LANGUAGES C CXX)

# Inside another project, there is only the SDK.
include(CMakeDependentOption)
cmake_dependent_option(SPARSEWIRE_PROGRAMS "Build the server and the command line, besides the SDK"
                       ON PROJECT_IS_TOP_LEVEL OFF)
cmake_dependent_option(SPARSEWIRE_CUDA "Build the CUDA back end if nvcc is found"
                       ON SPARSEWIRE_PROGRAMS OFF)
cmake_dependent_option(SPARSEWIRE_TESTS "Build the tests" ON SPARSEWIRE_PROGRAMS OFF)
cmake_dependent_option(SPARSEWIRE_BENCHMARKS "Build the benchmarks with the tests"
                       ON SPARSEWIRE_PROGRAMS OFF)
cmake_dependent_option(SPARSEWIRE_PIC "Compile the SDK so that a shared library can link it"
                       OFF SPARSEWIRE_PROGRAMS ON)
option(SPARSEWIRE_INSTALL "Have rules for cmake --install" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Ahead of what an enclosing project has set, which may have a core/ or a proto/ of its own.
include_directories(BEFORE ${PROJECT_SOURCE_DIR})
add_compile_definitions(SPARSEWIRE_SHORT_MACROS)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/toolchain.cmake)
endif()
include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(client)
include(cmake/sdk.cmake)

if(SPARSEWIRE_PROGRAMS)
  add_subdirectory(kernels)
  add_subdirectory(server)
endif()

if(SPARSEWIRE_INSTALL)
  include(cmake/install_sdk.cmake)
endif()
if(SPARSEWIRE_INSTALL AND SPARSEWIRE_PROGRAMS)
  include(cmake/install_programs.cmake)
  include(cmake/debian.cmake)
endif()

if(SPARSEWIRE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
