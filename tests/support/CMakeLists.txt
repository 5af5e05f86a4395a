sparsewire_library(test_support SOURCES matrices.cc scratch_directory.cc
                   DEPS sparsewire::core GTest::gmock)
