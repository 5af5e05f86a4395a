sparsewire_test(kernels_test
  SOURCES cuda/sliced/layout_test.cc cuda/two_four/fragments_test.cc planner/planner_test.cc staging_pool_test.cc
  DEPS sparsewire::kernels)

# It replaces operator new, so it is a program of its own.
sparsewire_test(host_memory_test SOURCES planner/host_memory_test.cc DEPS sparsewire::kernels)

if(SPARSEWIRE_CUDA)
  sparsewire_test(device_faults_test SOURCES cuda/device_faults_test.cc DEPS sparsewire::kernels)
endif()

add_subdirectory(cpu)
