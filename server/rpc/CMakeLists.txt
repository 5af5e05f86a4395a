find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

sparsewire_library(rpc
  SOURCES catalog_handlers.cc compute_handlers.cc grpc_call.cc grpc_server.cc messages.cc routes.cc
          transfer_handlers.cc unix_socket.cc
  DEPS sparsewire::ops sparsewire::telemetry sparsewire::transport ${GRPC_REFLECTION})
target_compile_definitions(sparsewire_rpc PUBLIC SPARSEWIRE_RELEASE="${PROJECT_VERSION}")
