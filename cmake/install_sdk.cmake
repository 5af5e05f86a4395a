# The component `sdk`: what find_package(Sparsewire) finds, and the .proto files.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

block()
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sdk)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Sparsewire)

  foreach(library IN LISTS SPARSEWIRE_SDK_LIBRARIES)
    set_target_properties(sparsewire_${library} PROPERTIES EXPORT_NAME ${library})
    install(TARGETS sparsewire_${library} EXPORT SparsewireTargets
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()
  install(EXPORT SparsewireTargets NAMESPACE sparsewire:: DESTINATION ${package_dir})

  # Before 1.0, a minor release may change the API.
  set(version_file ${PROJECT_BINARY_DIR}/cmake/SparsewireConfigVersion.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
  install(FILES cmake/SparsewireConfig.cmake ${version_file} DESTINATION ${package_dir})

  install(DIRECTORY ${SPARSEWIRE_SDK_INCLUDE_DIR}/sparsewire proto/sparsewire TYPE INCLUDE)
endblock()
