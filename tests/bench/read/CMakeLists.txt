sparsewire_program(sparsewire-bench-read SOURCES main.cc DEPS sparsewire::io)
