sparsewire_test(store_test SOURCES directory_store_test.cc quota_test.cc store_test.cc
                DEPS sparsewire::catalog)
