sparsewire_test(rpc_test LABEL grpc SOURCES grpc_server_test.cc DEPS sparsewire::rpc)
