find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

find_package(Protobuf REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(stubs echo.pb.cc echo.pb.h echo.grpc.pb.cc echo.grpc.pb.h)
set(generated ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM stubs PREPEND ${generated}/)
add_custom_command(OUTPUT ${stubs} DEPENDS echo.proto
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          --grpc_out ${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} echo.proto)

sparsewire_program(sparsewire-echo SOURCES generated.cc load.cc main.cc serve.cc ${stubs}
  DEPS sparsewire::client sparsewire::closed_loop sparsewire::messages CLI11::CLI11
       nlohmann_json::nlohmann_json)

# It runs once, and optimizing its templates would double the time to build it.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

sparsewire_test(echo_test LABEL grpc SOURCES echo_test.cc DEPS sparsewire::process)
add_dependencies(echo_test sparsewire-echo)
