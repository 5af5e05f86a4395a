find_package(OpenSSL REQUIRED)

sparsewire_library(client
  SOURCES cpp/address.cc cpp/attempts.cc cpp/backoff.cc cpp/balancer.cc cpp/best_nodes.cc
          cpp/by_label.cc cpp/client.cc cpp/compress.cc cpp/conv2d.cc cpp/convert.cc
          cpp/credentials.cc cpp/endpoint.cc cpp/hits.cc cpp/image_runs.cc cpp/iteration_terms.cc
          cpp/iterations.cc cpp/local.cc cpp/multiply.cc cpp/operand_writer.cc cpp/pinning.cc
          cpp/replies.cc cpp/requests.cc cpp/result_labels.cc cpp/route.cc cpp/search_terms.cc
          cpp/setback.cc cpp/slices.cc cpp/sources.cc cpp/sparse_rows.cc cpp/split_search.cc
          cpp/temporaries.cc cpp/tiled_product.cc cpp/top_k.cc cpp/transfer.cc cpp/transport.cc
          cpp/unsplit_calls.cc
  DEPS sparsewire::transport absl::cleanup OpenSSL::Crypto)

if(SPARSEWIRE_PROGRAMS)
  add_subdirectory(cli)
endif()
