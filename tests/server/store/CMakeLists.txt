sparsewire_library(history SOURCES history.cc DEPS sparsewire::core)

# Optimized, since each fault is tried at every operation.
sparsewire_library(simulated_disk SOURCES simulated_disk.cc DEPS sparsewire::store)

sparsewire_test(store_test
  SOURCES directory_store_test.cc disk_faults_test.cc fixture_test.cc proxy.cc quota_test.cc
          s3_faults_test.cc s3_settings_test.cc s3_store_test.cc store_test.cc
  DEPS sparsewire::catalog sparsewire::history sparsewire::minio sparsewire::simulated_disk)
set_property(SOURCE fixture_test.cc
  PROPERTY COMPILE_DEFINITIONS SPARSEWIRE_BUILT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
