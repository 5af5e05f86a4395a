if(NOT SPARSEWIRE_CUDA)
  target_sources(sparsewire_kernels PRIVATE absent.cc)
  return()
endif()

target_sources(sparsewire_kernels PRIVATE
  cuda_backend.cc
  map/map.cu
  primitives/cub.cu primitives/primitives.cc
  recode/device_recoder.cc recode/passes.cu
  runtime/cuda_lane.cc runtime/cuda_status.cc runtime/device_allocator.cc runtime/handle_pool.cc
  sliced/build.cu sliced/product.cu sliced/sliced_kernel.cc
  vendor/cusparse_kernels.cc vendor/prepared_product.cc)
# The static runtime loads the driver only when asked, so the server also starts without one.
target_link_libraries(sparsewire_kernels PUBLIC CUDA::cudart_static CUDA::cusparse)
