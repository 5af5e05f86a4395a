sparsewire_library(ops
  SOURCES caller_job.cc computation.cc matched_rows.cc operand_opener.cc preload.cc
          product_checks.cc put.cc stage.cc tuner.cc
          conv2d/conv2d.cc conv2d/conv_checks.cc conv2d/conv_job.cc conv2d/pixel_steps.cc
          conv2d/wgrad_job.cc
          convert/convert.cc convert/scheduled_recoder.cc
          iteration/graph_weights.cc iteration/iteration_job.cc iteration/pagerank.cc
          iteration/solve.cc
          product/batched_product.cc product/chain.cc product/elementwise.cc product/multiply.cc
          product/panels.cc product/product_call.cc product/product_job.cc
          top_k/query_batch.cc top_k/top_k.cc top_k/top_k_job.cc
  DEPS sparsewire::catalog sparsewire::scheduler spdlog::spdlog)
