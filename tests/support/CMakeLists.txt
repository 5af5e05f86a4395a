sparsewire_library(test_support SOURCES convolutions.cc matrices.cc scratch_directory.cc
                   DEPS sparsewire::core GTest::gmock)

sparsewire_library(minio SOURCES minio.cc DEPS sparsewire::process sparsewire::store)
target_compile_options(sparsewire_minio PRIVATE -O0)
