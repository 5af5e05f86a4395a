sparsewire_test(scheduler_test SOURCES batcher_test.cc scheduler_test.cc
                DEPS sparsewire::scheduler)
