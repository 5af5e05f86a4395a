find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

sparsewire_program(sparsewire-bench SOURCES main.cc measure.cc report.cc suite.cc
  DEPS sparsewire::io sparsewire::kernels CLI11::CLI11 nlohmann_json::nlohmann_json)
