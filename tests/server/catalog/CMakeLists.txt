sparsewire_test(catalog_test
  SOURCES cache_test.cc catalog_test.cc faults_test.cc outage_test.cc transitions_test.cc
  DEPS sparsewire::catalog)
