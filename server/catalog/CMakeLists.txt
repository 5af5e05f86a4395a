sparsewire_library(catalog
  SOURCES catalog.cc loaded_version.cc name_cache.cc transitions.cc version_slot.cc
  DEPS sparsewire::kernels sparsewire::store)
