add_test(NAME Lint.IncludesGoOnlyInAllowedDirections
         COMMAND python3 -B -m unittest tests/scripts/includes_test.py
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(Lint.IncludesGoOnlyInAllowedDirections PROPERTIES LABELS local)
