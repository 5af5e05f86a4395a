find_package(CURL 7.87 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED)

sparsewire_library(store
  SOURCES collector.cc directory_store.cc durable_files.cc file_system.cc format.cc ledger.cc
          notes.cc quota.cc record.cc sha256.cc version_file.cc version_hash.cc
          observed_store.cc open_store.cc store.cc
          s3/breaker.cc s3/claim.cc s3/client.cc s3/listing.cc s3/record_cache.cc s3/records.cc
          s3/reply.cc s3/s3_store.cc s3/settings.cc s3/transport.cc s3/uploads.cc
  DEPS sparsewire::core sparsewire::io absl::cleanup absl::flat_hash_map absl::flat_hash_set
       nlohmann_json::nlohmann_json OpenSSL::Crypto CURL::libcurl pugixml::pugixml)
