# The programs that hold each release's promises. Nothing in a release's folder may be edited.

find_package(Eigen3 REQUIRED NO_MODULE)

# They see the SDK as a user does: its published headers, and none of our own paths or macros.
set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "" COMPILE_DEFINITIONS "")

function(release_tests version)
  file(GLOB sources ${version}/cpp/*.cc)
  string(REPLACE . _ program release_${version})
  add_executable(${program} ${sources})
  target_include_directories(${program} SYSTEM PRIVATE ${SPARSEWIRE_SDK_INCLUDE_DIR})
  target_link_libraries(${program}
    PRIVATE $<LINK_ONLY:sparsewire::client> absl::statusor Eigen3::Eigen)
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program}
    PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(${program} sparsewire sparsewire-server)

  set(bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_test(NAME Release.${version}.Program
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_server.sh ${bin} $<TARGET_FILE:${program}>)
  add_test(NAME Release.${version}.Script
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${version}/shell/main.sh ${bin})
  set_tests_properties(Release.${version}.Program Release.${version}.Script
                       PROPERTIES LABELS grpc TIMEOUT 300)
endfunction()

release_tests(0.1.0)
