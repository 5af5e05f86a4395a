find_package(nlohmann_json REQUIRED)

sparsewire_library(io
  SOURCES element_bytes.cc file.cc safetensors.cc
  DEPS sparsewire::core absl::cleanup nlohmann_json::nlohmann_json)
