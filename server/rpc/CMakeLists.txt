find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
find_package(OpenSSL REQUIRED)

sparsewire_library(rpc
  SOURCES catalog_handlers.cc compute_handlers.cc door.cc grpc_call.cc grpc_server.cc health.cc
          listener.cc messages.cc pollers.cc requests.cc routes.cc tls_files.cc transfer_handlers.cc
  DEPS sparsewire::access sparsewire::ops sparsewire::telemetry sparsewire::transport
       OpenSSL::SSL ${GRPC_REFLECTION})
target_compile_definitions(sparsewire_rpc PUBLIC SPARSEWIRE_RELEASE="${PROJECT_VERSION}")
