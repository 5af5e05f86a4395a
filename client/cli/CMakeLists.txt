find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

sparsewire_library(closed_loop
  SOURCES closed_loop.cc latencies.cc
  DEPS absl::any_invocable absl::status absl::time)

sparsewire_library(cli
  SOURCES catalog_commands.cc command_line.cc complex_parts.cc compress_command.cc
          compression_text.cc conv2d_command.cc drawing.cc file_commands.cc health_command.cc
          input.cc label_files.cc labelled_rows.cc labels_text.cc load_command.cc
          multiply_command.cc pagerank_command.cc plans_text.cc progress_bar.cc ranking_text.cc
          recipe.cc repeated_check.cc report_json.cc report_text.cc score_lines.cc solve_command.cc
          spy_command.cc structure_text.cc topk_command.cc transfers.cc typography.cc ways_on.cc
  DEPS sparsewire::client sparsewire::closed_loop sparsewire::io CLI11::CLI11 CURL::libcurl
       nlohmann_json::nlohmann_json PNG::PNG)

# These run once for a command, and optimizing their templates would double the time to build them.
set_source_files_properties(command_line.cc report_json.cc PROPERTIES COMPILE_OPTIONS -O0)
set_property(SOURCE command_line.cc
  PROPERTY COMPILE_DEFINITIONS SPARSEWIRE_RELEASE="${PROJECT_VERSION}")

sparsewire_program(sparsewire SOURCES main.cc DEPS sparsewire::cli)
