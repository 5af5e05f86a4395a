sparsewire_test(access_test SOURCES access_test.cc DEPS sparsewire::access)
