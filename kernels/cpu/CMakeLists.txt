find_package(hwy REQUIRED GLOBAL)

# These are compiled for AVX-512, for AVX2 and for any processor. Each instruction set adds to the
# time that they take to build, so the rest are left out.
add_library(sparsewire_vector_kernels OBJECT
  diagonals/diagonals_kernel.cc threaded_kernel.cc tiles/tiles_kernel.cc windows/windows.cc)
target_compile_definitions(sparsewire_vector_kernels PRIVATE
  "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_EMU128|HWY_SCALAR)")
# The compiler must not fuse a multiplication and an addition at one width but not at another.
target_compile_options(sparsewire_vector_kernels PRIVATE -ffp-contract=off)
target_link_libraries(sparsewire_vector_kernels PRIVATE sparsewire::core hwy::hwy)

target_sources(sparsewire_kernels PRIVATE
  cpu_backend.cc cpu_lane.cc diagonals/layout.cc portions.cc sweep.cc tiles/layout.cc top_k.cc
  $<TARGET_OBJECTS:sparsewire_vector_kernels>)
target_link_libraries(sparsewire_kernels INTERFACE $<LINK_ONLY:hwy::hwy>)
