sparsewire_test(ops_test SOURCES multiply_test.cc DEPS sparsewire::ops)
