find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

sparsewire_library(load
  SOURCES chart.cc curve.cc driver.cc history.cc overload.cc report.cc rotation.cc tally.cc
          target.cc traffic.cc
          replicas/fleet.cc replicas/logbook.cc replicas/readers.cc replicas/replicas.cc
          replicas/stock.cc replicas/writers.cc
          soak/answers.cc soak/bad_input.cc soak/broken_off.cc soak/catalog.cc soak/products.cc
          soak/soak.cc
  DEPS sparsewire::cli sparsewire::minio sparsewire::stubs sparsewire::test_server)
set_property(SOURCE replicas/fleet.cc PROPERTY COMPILE_DEFINITIONS
             SPARSEWIRE_HAPROXY_CONFIG="${PROJECT_SOURCE_DIR}/deploy/compose/haproxy.cfg")

sparsewire_program(sparsewire-load SOURCES main.cc DEPS sparsewire::load CLI11::CLI11)

# These run once, or mostly wait, and optimizing them would double the time to build them.
set_source_files_properties(chart.cc curve.cc main.cc overload.cc report.cc target.cc
                            replicas/fleet.cc replicas/logbook.cc replicas/readers.cc
                            replicas/replicas.cc replicas/stock.cc replicas/writers.cc
                            soak/bad_input.cc PROPERTIES COMPILE_OPTIONS -O0)

sparsewire_test(load_test LABEL grpc SOURCES load_test.cc DEPS sparsewire::load)
add_dependencies(load_test sparsewire-load)
