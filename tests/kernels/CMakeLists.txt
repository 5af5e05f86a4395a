sparsewire_test(kernels_test
  SOURCES cuda/sliced/layout_test.cc cuda/two_four/fragments_test.cc planner/planner_test.cc staging_pool_test.cc
  DEPS sparsewire::kernels)

add_subdirectory(cpu)
