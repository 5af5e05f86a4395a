sparsewire_test(conformance_test
  SOURCES convolution_test.cc epilogue_test.cc harness.cc lane_test.cc layout_test.cc
          packing_test.cc product_test.cc residency_test.cc two_four_test.cc
  DEPS sparsewire::kernels)
