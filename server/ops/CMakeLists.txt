sparsewire_library(ops
  SOURCES batched_product.cc chain.cc computation.cc conv2d.cc conv_checks.cc conv_job.cc convert.cc
          elementwise.cc graph_weights.cc iteration_job.cc matched_rows.cc multiply.cc
          operand_opener.cc pagerank.cc panels.cc pixel_steps.cc preload.cc product_call.cc
          product_checks.cc product_job.cc put.cc query_batch.cc scheduled_recoder.cc solve.cc
          stage.cc top_k.cc top_k_job.cc tuner.cc wgrad_job.cc
  DEPS sparsewire::catalog sparsewire::scheduler spdlog::spdlog)
