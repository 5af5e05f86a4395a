find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
# A user's project sees this target too, and may have a PkgConfig::GRPC of its own.
pkg_check_modules(SPARSEWIRE_GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
if(PROJECT_IS_TOP_LEVEL)
  add_library(PkgConfig::GRPC ALIAS PkgConfig::SPARSEWIRE_GRPC)
endif()

set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
foreach(file array catalog compute conv2d iteration service top_k)
  list(APPEND protos ${CMAKE_CURRENT_SOURCE_DIR}/sparsewire/v1/${file}.proto)
  list(APPEND messages ${generated}/sparsewire/v1/${file}.pb.cc
                       ${generated}/sparsewire/v1/${file}.pb.h)
endforeach()
add_custom_command(OUTPUT ${messages} DEPENDS ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated} ${protos})

sparsewire_library(messages SOURCES ${messages} DEPS protobuf::libprotobuf)
target_include_directories(sparsewire_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)

sparsewire_library(codec SOURCES array_codec.cc conv_codec.cc epilogue_codec.cc iteration_codec.cc
                                 payload_stream.cc structure_codec.cc wire.cc
                   DEPS sparsewire::core sparsewire::messages)
sparsewire_library(transport SOURCES process_settings.cc transport.cc
                   DEPS sparsewire::codec absl::synchronization PkgConfig::SPARSEWIRE_GRPC)
