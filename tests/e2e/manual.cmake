# Makes a test of the cpp blocks of `page`, which run in order in one function. Each comment that
# starts with "// Prints: " is a line that they must print.
function(extract_examples page output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} rest)
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    string(APPEND body "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
  endwhile()

  string(REGEX MATCHALL "#include [^\n]*" includes "${body}")
  list(JOIN includes "\n" includes)
  string(REGEX MATCHALL "// Prints: [^\n]*" prints "${body}")
  list(TRANSFORM prints REPLACE "^// Prints: " "")
  list(JOIN prints "\n" prints)
  string(REGEX REPLACE "#include [^\n]*" "" body "${body}")
  string(REGEX REPLACE "Connect\\(\"[^\"]*\"" "Connect(address" body "${body}")
  configure_file(manual_test.cc.in ${output} @ONLY)
endfunction()
