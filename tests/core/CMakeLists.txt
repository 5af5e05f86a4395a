sparsewire_test(core_test
  SOURCES array_test.cc canonical_csr_test.cc convert_test.cc labels_test.cc numbers_test.cc
          product_check_test.cc resources_test.cc shapes_test.cc structure_test.cc text_test.cc
          two_four_test.cc
  DEPS sparsewire::core)

# A program of its own, since its tests fork.
sparsewire_test(limits_test SOURCES limits_test.cc DEPS sparsewire::codec sparsewire::io)

add_subdirectory(io)
