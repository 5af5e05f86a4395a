find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)

sparsewire_library(store
  SOURCES collector.cc directory_store.cc durable_files.cc file_system.cc format.cc ledger.cc
          notes.cc quota.cc record.cc short_hash.cc version_file.cc version_hash.cc
  DEPS sparsewire::core sparsewire::io absl::cleanup absl::flat_hash_map absl::flat_hash_set
       nlohmann_json::nlohmann_json OpenSSL::Crypto)
