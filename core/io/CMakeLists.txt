find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

sparsewire_library(io
  SOURCES array_file.cc element_bytes.cc fields.cc file.cc gzip.cc matrix_market_header.cc
          matrix_market_reader.cc matrix_market_writer.cc npy.cc npy_header.cc safetensors.cc
          symmetry.cc text_reader.cc
  DEPS sparsewire::core absl::cleanup FastFloat::fast_float nlohmann_json::nlohmann_json ZLIB::ZLIB)
