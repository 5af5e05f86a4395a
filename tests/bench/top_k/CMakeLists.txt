if(SPARSEWIRE_CUDA)
  sparsewire_program(sparsewire-bench-top-k SOURCES main.cc spgemm.cc
    DEPS sparsewire::bench_cusparse sparsewire::ops)
endif()
