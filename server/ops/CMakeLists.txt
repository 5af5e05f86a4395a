sparsewire_library(ops SOURCES batched_product.cc multiply.cc planning.cc put.cc
                   DEPS sparsewire::catalog sparsewire::scheduler)
