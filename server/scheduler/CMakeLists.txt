sparsewire_library(scheduler SOURCES admission.cc batcher.cc scheduler.cc worker_pool.cc
                   DEPS sparsewire::kernels)
