find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(access)
add_subdirectory(store)
add_subdirectory(catalog)
add_subdirectory(scheduler)
add_subdirectory(ops)
add_subdirectory(telemetry)
add_subdirectory(rpc)

sparsewire_library(server SOURCES flags.cc serve.cc server.cc store_watch.cc
                   DEPS sparsewire::rpc CLI11::CLI11)
sparsewire_program(sparsewire-server SOURCES main.cc DEPS sparsewire::server)
