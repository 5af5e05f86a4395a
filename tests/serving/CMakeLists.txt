find_package(nlohmann_json REQUIRED)

sparsewire_program(sparsewire-faulty-server SOURCES faulty_server.cc DEPS sparsewire::server)
target_compile_options(sparsewire-faulty-server PRIVATE -O0)

# The server as its callers and operators meet it. It runs wherever both servers are copied with it.
sparsewire_test(serving_test LABEL grpc
  SOURCES access_test.cc collection_test.cc flags_test.cc lanes_test.cc limits_test.cc log_test.cc
          observations.cc peer.cc preload_test.cc
  DEPS sparsewire::messages sparsewire::test_server PkgConfig::GRPC nlohmann_json::nlohmann_json)
add_dependencies(serving_test sparsewire-faulty-server)
