sparsewire_library(kernels
  SOURCES faults.cc lane.cc staging_pool.cc warm_up.cc
          iteration/iteration.cc
          planner/contest.cc planner/planner.cc planner/residency.cc planner/selection.cc
          planner/shelf.cc planner/standings.cc planner/trial.cc
          reference/reference_kernel.cc
  DEPS sparsewire::core)

add_subdirectory(cpu)
add_subdirectory(cuda)
