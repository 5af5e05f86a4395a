sparsewire_library(core
  SOURCES array.cc buffer.cc byte_budget.cc canonical_csr.cc dense.cc dtype.cc error.cc
          index_checks.cc name.cc parallel.cc product_check.cc row_grouping.cc view.cc
  DEPS absl::any_invocable absl::cord absl::function_ref absl::status absl::statusor
       absl::str_format absl::strings absl::time TBB::tbb)

add_subdirectory(io)
