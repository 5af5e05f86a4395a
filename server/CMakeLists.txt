find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(store)
add_subdirectory(catalog)
add_subdirectory(scheduler)
add_subdirectory(ops)
add_subdirectory(telemetry)
add_subdirectory(rpc)

sparsewire_program(sparsewire-server SOURCES flags.cc main.cc server.cc
                   DEPS sparsewire::rpc CLI11::CLI11 spdlog::spdlog)
