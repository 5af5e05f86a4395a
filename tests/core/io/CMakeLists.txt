sparsewire_test(io_test SOURCES binary_files_test.cc matrix_market_test.cc DEPS sparsewire::io)
