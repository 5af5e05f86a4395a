sparsewire_test(scheduler_test SOURCES admission_test.cc batcher_test.cc scheduler_test.cc
                DEPS sparsewire::scheduler)
