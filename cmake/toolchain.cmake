# Flags, warnings, sanitizers and CUDA, for a build that is not inside another project's.

option(SPARSEWIRE_WERROR "Treat warnings as errors" OFF)
set(SPARSEWIRE_SANITIZE "" CACHE STRING "The value of -fsanitize=, if any")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  # Paths are hashed as relative ones, so that every checkout uses the same cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

# Designated initializers leave fields at their defaults on purpose.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall;--expt-relaxed-constexpr;--extended-lambda;-lineinfo>")
# Clang 14 takes the parentheses that a fold expression needs for a mistake.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-parentheses-equality>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SPARSEWIRE_WERROR})

if(SPARSEWIRE_SANITIZE)
  add_compile_options(-fsanitize=${SPARSEWIRE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${SPARSEWIRE_SANITIZE})
endif()

if(SPARSEWIRE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(SPARSEWIRE_CUDA AND CMAKE_CUDA_COMPILER)
  # One architecture keeps builds short: that of this machine's card if it is new enough for the
  # kernels, or else Hopper's.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capability ERROR_QUIET)
    set(architecture 90a)
    if(capability MATCHES "^([0-9]+)\\.([0-9])" AND CMAKE_MATCH_1 GREATER_EQUAL 8
       AND NOT CMAKE_MATCH_0 STREQUAL "9.0")
      set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architecture}-real CACHE STRING "GPU architectures")
  endif()
  enable_language(CUDA)
  # CMake 3.25.1 does not know that nvcc speaks C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  # Its search for the toolkit also fails without this library, which CUDA 13 no longer has.
  add_library(CUDA::nvToolsExt INTERFACE IMPORTED)
  find_package(CUDAToolkit 13.0 REQUIRED)
  message(STATUS "Building the CUDA back end for ${CMAKE_CUDA_ARCHITECTURES}")
else()
  set(SPARSEWIRE_CUDA OFF)
  message(STATUS "Building for the CPU only")
endif()
