find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

sparsewire_program(sparsewire-echo SOURCES load.cc main.cc serve.cc
  DEPS sparsewire::client sparsewire::closed_loop CLI11::CLI11 nlohmann_json::nlohmann_json)

# It runs once, and optimizing its templates would double the time to build it.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)

sparsewire_test(echo_test LABEL grpc SOURCES echo_test.cc DEPS sparsewire::process)
add_dependencies(echo_test sparsewire-echo)
