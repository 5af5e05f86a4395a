if(NOT SPARSEWIRE_CUDA)
  target_sources(sparsewire_kernels PRIVATE absent.cc)
  return()
endif()

target_sources(sparsewire_kernels PRIVATE
  cuda_backend.cc families.cc
  diagonal/build.cu diagonal/product.cu
  layout/builder.cc layout/cuts.cu layout/pieces.cu layout/values.cu
  map/map.cu
  panel/build.cu panel/product.cu
  plain/convolution.cu plain/product.cu
  primitives/cub.cu primitives/primitives.cc
  recode/device_recoder.cc recode/packing.cu recode/passes.cu
  runtime/cuda_lane.cc runtime/cuda_status.cc runtime/device_allocator.cc runtime/handle_pool.cc
  sample/sample.cu
  segmented/build.cu segmented/product.cu segmented/vector_product.cu
  sliced/build.cu sliced/product.cu
  sweep/sweep.cu
  tiled/build.cu tiled/panels.cu tiled/product.cu
  top_k/top_k.cu
  two_four/build.cu two_four/mma.cu two_four/mma_window.cu two_four/plan.cc
  two_four/product.cc two_four/tensor_map.cc two_four/tilings.cc two_four/transpose.cu
  two_four/wgmma.cu two_four/wgmma_window.cu two_four/widened.cu
  vendor/cusparse_kernels.cc vendor/prepared_product.cc)
# The static runtime loads the driver only when asked, so the server also starts without one.
target_link_libraries(sparsewire_kernels PUBLIC CUDA::cudart_static CUDA::cusparse)
