sparsewire_library(client
  SOURCES cpp/client.cc cpp/multiply.cc cpp/replies.cc cpp/transfer.cc cpp/transport.cc
  DEPS sparsewire::transport)

add_subdirectory(cli)
