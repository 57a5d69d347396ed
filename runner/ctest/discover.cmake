# Included by ctest each time it starts, so that a new case needs no build.
# Expects assay_bridge (the assay-ctest program) and assay_suite (the suite's folder).

get_filename_component(assay_name "${assay_suite}" NAME)
execute_process(COMMAND "${assay_bridge}" register "${assay_suite}" RESULT_VARIABLE assay_status OUTPUT_QUIET)
if(assay_status EQUAL 0)
  include("${assay_suite}/tests.cmake")
else()
  # Fails again, as a test: cases must never go missing in silence.
  add_test("${assay_name}.discovery" "${assay_bridge}" register "${assay_suite}")
  set_tests_properties("${assay_name}.discovery" PROPERTIES LABELS cases)
endif()
