sparsewire_test(crash_test LABEL grpc SOURCES kill_test.cc
                DEPS sparsewire::client sparsewire::history sparsewire::test_server)
