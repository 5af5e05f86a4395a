sparsewire_test(ops_test
  SOURCES conv2d_test.cc convert_test.cc epilogue_test.cc labels_test.cc multiply_test.cc
          pagerank_test.cc small_device_test.cc solve_test.cc top_k_test.cc tuner_test.cc
  DEPS sparsewire::ops)
