sparsewire_library(ops
  SOURCES batched_product.cc chain.cc computation.cc convert.cc elementwise.cc multiply.cc
          operand_opener.cc panels.cc preload.cc product_checks.cc product_job.cc put.cc scheduled_recoder.cc
          tuner.cc
  DEPS sparsewire::catalog sparsewire::scheduler spdlog::spdlog)
