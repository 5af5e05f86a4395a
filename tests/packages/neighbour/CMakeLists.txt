# A project that is hard on a library: it has a core/error.h of its own on every include path, an
# older standard, and warnings as errors. It builds a library of the given KIND, with the installed
# SDK or with that of a CHECKOUT.
cmake_minimum_required(VERSION 3.25)
project(Neighbour LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 14)
include_directories(${PROJECT_SOURCE_DIR})

if(CHECKOUT)
  include(FetchContent)
  FetchContent_Declare(Sparsewire SOURCE_DIR ${CHECKOUT})
  FetchContent_MakeAvailable(Sparsewire)
else()
  find_package(Sparsewire 0.2 QUIET)
  if(Sparsewire_FOUND)
    message(FATAL_ERROR "Sparsewire ${Sparsewire_VERSION} passed for 0.2")
  endif()
  find_package(Sparsewire 0.1 REQUIRED)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(neighbour ${KIND} neighbour.cc)
target_compile_options(neighbour PRIVATE -Wall -Wextra -Werror)
target_link_options(neighbour PRIVATE LINKER:--no-undefined)
target_link_libraries(neighbour PRIVATE sparsewire::client Eigen3::Eigen)
