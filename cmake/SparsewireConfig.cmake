# Defines sparsewire::client, the C++ SDK. The other targets in that namespace are its parts.

include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(OpenSSL)
find_dependency(PkgConfig)
find_dependency(Protobuf)
find_dependency(TBB)

pkg_check_modules(SPARSEWIRE_GRPC QUIET IMPORTED_TARGET grpc++)
if(NOT SPARSEWIRE_GRPC_FOUND)
  set(Sparsewire_NOT_FOUND_MESSAGE "Sparsewire needs gRPC, but pkg-config does not find grpc++")
  set(Sparsewire_FOUND FALSE)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SparsewireTargets.cmake")
