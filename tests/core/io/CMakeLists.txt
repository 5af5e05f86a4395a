sparsewire_test(io_test
  SOURCES binary_files_test.cc edge_list_test.cc four_axes_test.cc labelled_files_test.cc
          matrix_market_test.cc round_trip_test.cc table_test.cc
  DEPS sparsewire::io)
set_source_files_properties(edge_list_test.cc PROPERTIES
  COMPILE_DEFINITIONS SPARSEWIRE_FORMATS_PAGE="${PROJECT_SOURCE_DIR}/docs/formats.md")
