sparsewire_test(catalog_test SOURCES catalog_test.cc DEPS sparsewire::catalog)
