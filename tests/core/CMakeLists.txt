sparsewire_test(core_test SOURCES canonical_csr_test.cc DEPS sparsewire::core)
