find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
# Debian's CMake package for libzip also wants its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)

sparsewire_library(io
  SOURCES array_file.cc byte_source.cc cells.cc checkpoint.cc checkpoint_tensor.cc diagonals.cc
          edge_columns.cc edge_list.cc edge_list_layout.cc edge_list_writer.cc element_bytes.cc
          fields.cc file.cc four_axes.cc gzip.cc json_object.cc label_file.cc labelled_edges.cc
          matrix_market_header.cc matrix_market_reader.cc matrix_market_writer.cc
          named_edges_layout.cc named_edges_separator.cc node_names.cc npy.cc npy_header.cc npz.cc
          safetensors.cc safetensors_array.cc safetensors_header.cc symmetry.cc table.cc
          table_layout.cc tensor.cc text_reader.cc text_writer.cc triplets.cc zip_archive.cc
  DEPS sparsewire::core absl::cleanup absl::flat_hash_map absl::inlined_vector FastFloat::fast_float
       nlohmann_json::nlohmann_json PkgConfig::ZIP ZLIB::ZLIB)
