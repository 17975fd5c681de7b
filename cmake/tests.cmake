find_package(GTest REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)

add_library(test_support INTERFACE)
target_link_libraries(test_support INTERFACE GTest::gmock_main rapidcheck simdjson::simdjson)
target_compile_definitions(test_support INTERFACE AFTERGLOW_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           AFTERGLOW_BINARY="${PROJECT_BINARY_DIR}/afterglow")
target_sources(test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests/support/no_metadata.cc)
# It is in every test, and clang-tidy reads several tests' units as one.
set_source_files_properties(tests/support/no_metadata.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Optimising tests costs more time than it saves.
target_compile_options(test_support INTERFACE -O0)

function(afterglow_test name module)
  add_test(NAME ${name} COMMAND ${module}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1;${ARGN}" TIMEOUT 900)
endfunction()

# tests/store/kv becomes the program store_kv_test, and so on for each module.
get_property(modules GLOBAL PROPERTY AFTERGLOW_MODULES)
foreach(folder IN LISTS modules)
  string(REPLACE "/" "_" module ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS tests/${folder}/*.cc)
  if(sources)
    add_executable(${module}_test ${sources})
    target_link_libraries(${module}_test PRIVATE ${module} test_support)
    if(module STREQUAL tools_cli)
      # It takes as long as all the others, so it is split for them to run side by side.
      foreach(shard 0 1 2 3)
        afterglow_test(${module}_${shard} ${module} GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX=${shard})
      endforeach()
    else()
      afterglow_test(${module} ${module})
    endif()
  endif()
endforeach()
add_dependencies(tools_cli_test afterglow)
# These make their fixtures with the layers above.
target_link_libraries(store_files_test PRIVATE bus_log PkgConfig::Gssapi)
target_link_libraries(store_archive_test PRIVATE tools_ingest)
target_link_libraries(store_sharing_test PRIVATE tools_ingest tools_analysis)
target_link_libraries(tools_analysis_test PRIVATE tools_ingest)
target_link_libraries(tools_fleet_test PRIVATE tools_ingest)
target_link_libraries(tools_cli_test PRIVATE tools_cli_commands)

# tests/tools/web/stage.test.mjs becomes web_stage, and tests/peers/mcp.test.mjs peers_mcp.
find_program(NODE node REQUIRED)
add_test(NAME peer_packages COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-web-packages tests/peers)
set_tests_properties(peer_packages PROPERTIES FIXTURES_SETUP peers)
file(GLOB node_tests CONFIGURE_DEPENDS tests/tools/web/*.test.mjs tests/peers/*.test.mjs
     tests/docs/*.test.mjs)
foreach(file IN LISTS node_tests)
  string(REGEX MATCH "([^/]+)/([^/.]+)[^/]*$" ignored ${file})
  add_test(NAME ${CMAKE_MATCH_1}_${CMAKE_MATCH_2} COMMAND ${NODE} ${file})
  set_tests_properties(${CMAKE_MATCH_1}_${CMAKE_MATCH_2} PROPERTIES TIMEOUT 600
                       FIXTURES_REQUIRED ${CMAKE_MATCH_1}
                       ENVIRONMENT AFTERGLOW_BINARY=${PROJECT_BINARY_DIR}/afterglow)
endforeach()

add_test(NAME include_order COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DLAYERS=${modules}"
                                    -P ${PROJECT_SOURCE_DIR}/tests/include_order.cmake)

# A release's example shows that its programs still build, to which a sanitizer adds nothing.
if(NOT AFTERGLOW_SANITIZE)
  file(GLOB released_examples CONFIGURE_DEPENDS tests/data/releases/*/example)
endif()
add_test(NAME installed_package
         COMMAND ${PROJECT_SOURCE_DIR}/tests/installed_package.sh ${PROJECT_BINARY_DIR}
                 ${PROJECT_SOURCE_DIR}/docs/example ${released_examples})
set_property(TEST installed_package PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER}
             "CXXFLAGS=${CMAKE_CXX_FLAGS} ${sanitize_flag}")

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS AND NOT AFTERGLOW_SANITIZE)
  add_test(NAME debian_package
           COMMAND ${PROJECT_SOURCE_DIR}/tests/debian_package.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(debian_package PROPERTIES TIMEOUT 600)
endif()
