# The three kinds of target. Each takes SOURCES and DEPS; includes start at the project's root.

# Debian's gRPC is not built for ThreadSanitizer. So under it, the build is only the tests that do
# not start gRPC, and what they need.
string(COMPARE EQUAL "${SPARSEWIRE_SANITIZE}" thread SPARSEWIRE_BELOW_RPC)

# A static library, linked as sparsewire::NAME.
function(sparsewire_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_library(sparsewire_${name} STATIC ${arg_SOURCES})
  add_library(sparsewire::${name} ALIAS sparsewire_${name})
  target_link_libraries(sparsewire_${name} PUBLIC ${arg_DEPS})
  set_target_properties(sparsewire_${name} PROPERTIES EXCLUDE_FROM_ALL ${SPARSEWIRE_BELOW_RPC})
endfunction()

# A program in bin/.
function(sparsewire_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_DEPS})
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ${SPARSEWIRE_BELOW_RPC})
endfunction()

# A GoogleTest program in tests/bin/. It is not optimized, which halves the time to compile it.
# Give it the LABEL grpc if it starts gRPC, so that the tsan preset leaves it out.
function(sparsewire_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;DEPS")
  if(NOT arg_LABEL)
    set(arg_LABEL local)
  endif()
  sparsewire_program(${name} SOURCES ${arg_SOURCES} DEPS ${arg_DEPS})
  target_link_libraries(${name} PRIVATE sparsewire::test_support GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(SPARSEWIRE_BELOW_RPC AND arg_LABEL STREQUAL grpc)
    return()
  endif()
  set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL OFF)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS ${arg_LABEL})
endfunction()
