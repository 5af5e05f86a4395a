sparsewire_library(core
  SOURCES arrangements.cc array.cc blocking.cc buffer.cc byte_budget.cc canonical.cc
          canonical_csr.cc cast.cc compress.cc conv_geometry.cc convert.cc dense.cc dtype.cc
          error.cc flatten.cc index_checks.cc iteration_settings.cc label_index.cc labels.cc name.cc
          outline_checks.cc packing.cc parallel.cc product_check.cc pruning.cc recoder.cc
          row_grouping.cc stated_epilogue.cc structure.cc transpose.cc two_four.cc unstack.cc
          utf8.cc view.cc
  DEPS absl::any_invocable absl::cord absl::flat_hash_set absl::function_ref absl::status
       absl::statusor absl::str_format absl::strings absl::time TBB::tbb)

# Choosing a code takes loops of four steps, which -O2 does not unroll.
set_property(SOURCE packing.cc PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

if(SPARSEWIRE_PROGRAMS)
  add_subdirectory(io)
endif()
