# Bundles tools/web, and builds the result into the server.
find_program(NPM npm REQUIRED)
set(web_source ${PROJECT_SOURCE_DIR}/tools/web)
set(web_output ${PROJECT_BINARY_DIR}/web)
set(web_assets ${web_output}/app.js ${web_output}/app.css ${web_output}/icon.svg)
file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${web_source}/src/*)

# ccache does not see what the assembler includes, and would keep stale pages. It does see this header.
set(web_sums ${web_output}/sums.h)
if(NOT EXISTS ${web_sums})
  file(WRITE ${web_sums} "")
endif()

add_custom_command(OUTPUT ${web_assets} ${web_sums}
                   COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-web-packages
                   COMMAND ${NPM} run --silent bundle -- --outdir=${web_output}
                           --metafile=${web_output}/inputs.json
                   COMMAND ${CMAKE_COMMAND} -E copy icon.svg ${web_output}
                   COMMAND ${CMAKE_COMMAND} -E sha256sum ${web_assets} | sed "s|^|// |" > ${web_sums}
                   DEPENDS ${web_files} ${web_source}/icon.svg ${web_source}/package-lock.json
                   WORKING_DIRECTORY ${web_source}
                   COMMENT "Bundling the web pages" VERBATIM)
set_source_files_properties(tools/server/pages.cc PROPERTIES
                            OBJECT_DEPENDS "${web_assets}"
                            COMPILE_DEFINITIONS
                            "AFTERGLOW_WEB_DIR=\"${web_output}\";AFTERGLOW_WEB_SUMS=\"${web_sums}\""
                            SKIP_UNITY_BUILD_INCLUSION ON)
