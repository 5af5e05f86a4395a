find_package(CURL REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# The stubs that any user would generate. The product itself has none.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(service ${PROJECT_SOURCE_DIR}/proto/sparsewire/v1/service.proto)
set(stubs ${generated}/sparsewire/v1/service.grpc.pb.cc
          ${generated}/sparsewire/v1/service.grpc.pb.h)
add_custom_command(OUTPUT ${stubs} DEPENDS ${service}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto --grpc_out ${generated}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${service})
sparsewire_library(stubs SOURCES ${stubs} DEPS sparsewire::messages PkgConfig::GRPC)
target_compile_options(sparsewire_stubs PRIVATE -O0)

# The SDK against a server that misbehaves on request.
sparsewire_test(sdk_test LABEL grpc SOURCES sdk_retry_test.cc sdk_test.cc sdk_token_test.cc
                DEPS sparsewire::client sparsewire::stubs)

sparsewire_library(process SOURCES process.cc DEPS sparsewire::test_support)
target_compile_definitions(sparsewire_process
  PRIVATE SPARSEWIRE_BUILT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

sparsewire_library(test_server SOURCES certificates.cc server.cc
                   DEPS sparsewire::client sparsewire::process CURL::libcurl)
target_compile_options(sparsewire_test_server PRIVATE -O0)
add_dependencies(sparsewire_test_server sparsewire-server)

# The SDK and the command line over several replicas, both fake and real.
sparsewire_test(failover_test LABEL grpc
                SOURCES failover_test.cc framing_test.cc shared_store_test.cc
                DEPS sparsewire::client sparsewire::stubs sparsewire::test_server)
add_dependencies(failover_test sparsewire)

include(manual.cmake)
extract_examples(${PROJECT_SOURCE_DIR}/docs/cpp.md ${generated}/cpp_examples.cc)

# The real programs. This one runs wherever they are copied with it: see process.h and server.h.
sparsewire_test(e2e_test LABEL grpc
  SOURCES access_test.cc any_size_test.cc catalog_test.cc cli_conv2d_test.cc cli_labels_test.cc
          cli_test.cc concurrency_test.cc conv2d_any_size_test.cc conv2d_test.cc eigen_test.cc
          epilogue_test.cc formats_test.cc goldens_test.cc iterations_test.cc labels_test.cc
          multiply_test.cc products.cc server_test.cc stubs_test.cc top_k_test.cc two_four_test.cc
          ${generated}/cpp_examples.cc
  DEPS sparsewire::client sparsewire::io sparsewire::stubs sparsewire::test_server
       Eigen3::Eigen nlohmann_json::nlohmann_json)
set_property(SOURCE conv2d_test.cc goldens_test.cc two_four_test.cc
  PROPERTY COMPILE_DEFINITIONS SPARSEWIRE_BUILT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(e2e_test sparsewire sparsewire-server)

find_package(PNG REQUIRED)
target_link_libraries(e2e_test PRIVATE PNG::PNG)
set_property(SOURCE cli_test.cc
  PROPERTY COMPILE_DEFINITIONS SPARSEWIRE_BUILT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                               SPARSEWIRE_BUILT_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
