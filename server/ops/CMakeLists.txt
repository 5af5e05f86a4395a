sparsewire_library(ops SOURCES batched_product.cc convert.cc multiply.cc panels.cc
                           product_checks.cc product_job.cc put.cc scheduled_recoder.cc
                           tuner.cc
                   DEPS sparsewire::catalog sparsewire::scheduler)
