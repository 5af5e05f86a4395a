# A project of its own, to copy. It uses the installed SDK, or with -DSPARSEWIRE_GIT_URL=URL builds
# the SDK from that repository.
cmake_minimum_required(VERSION 3.25)
project(Laplacian LANGUAGES CXX)

if(SPARSEWIRE_GIT_URL)
  set(SPARSEWIRE_GIT_TAG main CACHE STRING "The commit, tag or branch to build")
  include(FetchContent)
  FetchContent_Declare(Sparsewire GIT_REPOSITORY ${SPARSEWIRE_GIT_URL} GIT_TAG ${SPARSEWIRE_GIT_TAG})
  FetchContent_MakeAvailable(Sparsewire)
else()
  find_package(Sparsewire 0.1 REQUIRED)
endif()

add_executable(laplacian laplacian.cc)
target_link_libraries(laplacian PRIVATE sparsewire::client)
