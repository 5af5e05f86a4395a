sparsewire_test(cli_test
  SOURCES closed_loop_test.cc command_line_test.cc drawing_test.cc
  DEPS sparsewire::cli)
