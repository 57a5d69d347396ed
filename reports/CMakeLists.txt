assay_library(reports USES check store)

# The assets go into the binary, so that it writes whole reports wherever it is copied.
file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.html assets/*.js)
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
add_custom_command(OUTPUT assets.cpp
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${assets}" -DOUTPUT=assets.cpp -P "${embed}"
                   DEPENDS ${assets} "${embed}" VERBATIM)
target_sources(assay_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/assets.cpp" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

set(ASSAY_REPORT_RUN "${PROJECT_SOURCE_DIR}/generated" CACHE PATH "The run that the report target reports on")
add_custom_target(report COMMAND assay report --out "${ASSAY_REPORT_RUN}" USES_TERMINAL VERBATIM)
