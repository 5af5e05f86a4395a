find_package(nlohmann_json REQUIRED)

sparsewire_library(catalog
  SOURCES cache_budget.cc catalog.cc loaded_version.cc name_cache.cc ranking_cache.cc
          transitions.cc version_slot.cc
  DEPS sparsewire::kernels sparsewire::store nlohmann_json::nlohmann_json)
set_property(SOURCE ranking_cache.cc
  PROPERTY COMPILE_DEFINITIONS SPARSEWIRE_RELEASE="${PROJECT_VERSION}")
