# The SDK as its users see it: the target sparsewire::client, and headers under sparsewire/ alone.
#
# In the tree, headers name each other by paths such as core/array.h, which a user's own folders
# could shadow. So users get copies, all under one folder, with those paths rewritten.

set(SPARSEWIRE_SDK_LIBRARIES client transport codec messages core)
set(SPARSEWIRE_SDK_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

# Sets `result` to the given headers and all of the project's that they include.
function(sparsewire_with_includes result)
  set(pending ${ARGN})
  set(found "")
  while(pending)
    list(POP_FRONT pending header)
    if(NOT header IN_LIST found AND EXISTS ${PROJECT_SOURCE_DIR}/${header})
      list(APPEND found ${header})
      file(STRINGS ${PROJECT_SOURCE_DIR}/${header} includes REGEX "^#include \"")
      list(TRANSFORM includes REPLACE "^#include \"([^\"]*)\".*" "\\1")
      list(APPEND pending ${includes})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Copies the given headers, which are the stable ones, to sparsewire/, and what they include to
# sparsewire/internal/.
function(sparsewire_publish_headers)
  sparsewire_with_includes(headers ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(names "")
  foreach(header IN LISTS headers)
    cmake_path(GET header FILENAME name)
    if(NOT header IN_LIST ARGN)
      string(PREPEND name internal/)
    endif()
    if(sparsewire/${name} IN_LIST names)
      message(FATAL_ERROR "${header} and another header would both be sparsewire/${name}")
    endif()
    list(APPEND names sparsewire/${name})
  endforeach()

  # The whole folder is installed, so nothing may stay in it from an earlier configuration.
  file(GLOB_RECURSE present RELATIVE ${SPARSEWIRE_SDK_INCLUDE_DIR}
       ${SPARSEWIRE_SDK_INCLUDE_DIR}/sparsewire/*)
  foreach(name IN LISTS present)
    if(NOT name IN_LIST names)
      file(REMOVE ${SPARSEWIRE_SDK_INCLUDE_DIR}/${name})
    endif()
  endforeach()

  foreach(header name IN ZIP_LISTS headers names)
    file(READ ${PROJECT_SOURCE_DIR}/${header} text)
    foreach(old new IN ZIP_LISTS headers names)
      string(REPLACE ${old} ${new} text "${text}")
    endforeach()
    file(CONFIGURE OUTPUT ${SPARSEWIRE_SDK_INCLUDE_DIR}/${name} CONTENT "@text@" @ONLY)
    # The manual's examples use these names, in tests that also include the originals.
    if(SPARSEWIRE_TESTS AND header IN_LIST ARGN)
      file(CONFIGURE OUTPUT generated/${name} CONTENT "#include \"${header}\"\n")
    endif()
  endforeach()
endfunction()

sparsewire_publish_headers(
  client/cpp/client.h client/cpp/eigen.h client/cpp/local.h proto/process_settings.h)

target_compile_features(sparsewire_client INTERFACE cxx_std_20)
if(NOT PROJECT_IS_TOP_LEVEL)
  target_include_directories(sparsewire_client SYSTEM
                             INTERFACE $<BUILD_INTERFACE:${SPARSEWIRE_SDK_INCLUDE_DIR}>)
endif()

if(SPARSEWIRE_PIC)
  foreach(library IN LISTS SPARSEWIRE_SDK_LIBRARIES)
    set_target_properties(sparsewire_${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Or else GCC would stop inlining the functions that other files can call.
    target_compile_options(sparsewire_${library} PRIVATE -fno-semantic-interposition)
  endforeach()
endif()
