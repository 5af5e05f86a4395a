#include "server/serve.h"

int main(int argc, char** argv) {
  sparsewire::Serve(sparsewire::ParseFlags(argc, argv), sparsewire::OpenBackend);
}
