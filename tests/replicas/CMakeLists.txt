sparsewire_test(replicas_test LABEL grpc SOURCES collection_test.cc sharing_test.cc
                DEPS sparsewire::catalog sparsewire::load sparsewire::minio)
