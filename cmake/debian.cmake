# The packages sparsewire and libsparsewire-dev, for CPack.

set(debian ${PROJECT_SOURCE_DIR}/deploy/debian)

# What only the packages hold. A plain cmake --install leaves these components out.
install(FILES ${debian}/sparsewire.service DESTINATION lib/systemd/system
        COMPONENT programs_debian EXCLUDE_FROM_ALL)
install(FILES ${debian}/sparsewire.default RENAME sparsewire DESTINATION /etc/default
        COMPONENT programs_debian EXCLUDE_FROM_ALL)
install(FILES ${debian}/copyright DESTINATION share/doc/sparsewire
        COMPONENT programs_debian EXCLUDE_FROM_ALL)
install(FILES ${debian}/copyright DESTINATION share/doc/libsparsewire-dev
        COMPONENT sdk_debian EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The Sparsewire authors" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sparse matrices on a GPU, served over gRPC")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_COMPONENTS_ALL programs programs_debian sdk sdk_debian)
set(CPACK_COMPONENT_PROGRAMS_GROUP server)
set(CPACK_COMPONENT_PROGRAMS_DEBIAN_GROUP server)
set(CPACK_COMPONENT_SDK_GROUP dev)
set(CPACK_COMPONENT_SDK_DEBIAN_GROUP dev)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME sparsewire)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION math)
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "ca-certificates, passwd")
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA
    ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server, its systemd unit and the command line.\n")
if(SPARSEWIRE_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
  string(APPEND CPACK_DEBIAN_SERVER_DESCRIPTION
         "It uses a GPU if there is a driver for CUDA 13, and else the CPU.\n"
         "CUDA architectures: ${architectures}.")
else()
  string(APPEND CPACK_DEBIAN_SERVER_DESCRIPTION "This build uses the CPU only.")
endif()

set(CPACK_DEBIAN_DEV_PACKAGE_NAME libsparsewire-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_PACKAGE_DEPENDS
    "libabsl-dev, libgrpc++-dev, libprotobuf-dev, libssl-dev, libtbb-dev, pkg-config")
set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS "libeigen3-dev, sparsewire")
set(CPACK_DEBIAN_DEV_DESCRIPTION "The C++ SDK, for find_package(Sparsewire), and the .proto files.")

include(CPack)
