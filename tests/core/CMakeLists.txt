sparsewire_test(core_test
  SOURCES array_test.cc canonical_csr_test.cc convert_test.cc numbers_test.cc
          product_check_test.cc resources_test.cc structure_test.cc text_test.cc two_four_test.cc
  DEPS sparsewire::core)

add_subdirectory(io)
