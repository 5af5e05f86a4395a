if(SPARSEWIRE_CUDA)
  sparsewire_program(sparsewire-bench-iterations SOURCES main.cc vendor_loops.cc
    DEPS sparsewire::bench_cusparse CUDA::cublas)
endif()
