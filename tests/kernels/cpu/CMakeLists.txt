sparsewire_test(cpu_kernels_test SOURCES cpu_kernels_test.cc DEPS sparsewire::kernels)

set(skip_code 77)
add_library(forced_target OBJECT forced_target.cc)
target_compile_definitions(forced_target PRIVATE SPARSEWIRE_SKIP_CODE=${skip_code})
target_link_libraries(forced_target PRIVATE GTest::gtest hwy::hwy)

# By themselves these programs try only the best instruction set that the processor has, which
# covers AVX-512 where there is any.
foreach(program conformance_test cpu_kernels_test)
  target_link_libraries(${program} PRIVATE forced_target)
  foreach(target avx2 portable)
    add_test(NAME ${program}_on_${target}
             COMMAND ${program} --gtest_brief=1 --gtest_filter=-*cuda*:*reference*)
    set_tests_properties(${program}_on_${target} PROPERTIES TIMEOUT 900 LABELS local
      ENVIRONMENT SPARSEWIRE_TEST_TARGET=${target} SKIP_RETURN_CODE ${skip_code})
  endforeach()
endforeach()
