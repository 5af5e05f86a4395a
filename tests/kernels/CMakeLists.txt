sparsewire_test(kernels_test
  SOURCES cuda/sliced/layout_test.cc cuda/two_four/fragments_test.cc planner/planner_test.cc
          planner/residency_test.cc planner/selection_test.cc staging_pool_test.cc
  DEPS sparsewire::kernels)

# It replaces operator new, so it is a program of its own.
sparsewire_test(host_memory_test SOURCES planner/host_memory_test.cc DEPS sparsewire::kernels)

if(SPARSEWIRE_CUDA)
  target_sources(kernels_test PRIVATE cuda/two_four/window_tilings_test.cc)
  sparsewire_test(device_faults_test SOURCES cuda/device_faults_test.cc DEPS sparsewire::kernels)
  # It takes all of the GPU's memory.
  set(serial ${CMAKE_CURRENT_BINARY_DIR}/run_serially.cmake)
  file(WRITE ${serial} [[set_tests_properties(${device_faults_test_TESTS} PROPERTIES RUN_SERIAL ON)]])
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${serial})
endif()

add_subdirectory(cpu)
