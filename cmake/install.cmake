# Two components: `runtime` is the program with its manual page, completions, notices and sample
# settings, and `development` the package that docs/guides/library.md describes.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/package)
add_custom_command(TARGET afterglow POST_BUILD
                   COMMAND afterglow --generate man > ${generated}/afterglow.1
                   COMMAND gzip -9nf ${generated}/afterglow.1
                   COMMAND afterglow --generate bash > ${generated}/afterglow.bash
                   COMMAND afterglow --generate zsh > ${generated}/_afterglow
                   COMMAND ${CMAKE_COMMAND} -DWEB=${web_source} -DINPUTS=${web_output}/inputs.json
                           -DOUTPUT=${generated}/copyright
                           -P ${PROJECT_SOURCE_DIR}/packaging/copyright.cmake
                   VERBATIM)

install(TARGETS afterglow COMPONENT runtime)
install(FILES ${generated}/afterglow.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT runtime)
install(FILES ${generated}/afterglow.bash RENAME afterglow
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT runtime)
install(FILES ${generated}/_afterglow
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions COMPONENT runtime)
install(FILES ${generated}/copyright TYPE DOC COMPONENT runtime)
install(DIRECTORY packaging/monitoring packaging/spark packaging/sso
        DESTINATION ${CMAKE_INSTALL_DATADIR}/afterglow COMPONENT runtime PATTERN __pycache__ EXCLUDE)

# Each of these is a promise to every later release. They may include only each other and the
# standard library.
set(public_headers
    bus/dispatch/live_listener_bus.h
    bus/dispatch/spark_listener.h
    bus/events/core_events.h
    bus/events/event.h
    bus/events/sql_events.h
    bus/events/streaming_events.h
    store/base/values.h
    store/model/application.h
    store/model/basics.h
    store/model/enums.h
    store/model/executor.h
    store/model/metrics.h
    store/model/rdd.h
    store/model/sql.h
    store/model/stage.h
    store/model/streaming.h
    store/model/task.h)

# Installs a copy whose includes start with afterglow/, so that no user's path gains bus/ or store/.
function(afterglow_install_header header installed_as)
  set(copy ${PROJECT_BINARY_DIR}/package/include/${installed_as})
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"([^\"]+)\"" "#include <afterglow/\\1>" text "${text}")
  file(WRITE ${copy} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  cmake_path(GET installed_as PARENT_PATH folder)
  install(FILES ${copy} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/afterglow/${folder}
          COMPONENT development)
endfunction()

afterglow_install_header(tools/library/afterglow.h afterglow.h)
foreach(header IN LISTS public_headers)
  afterglow_install_header(${header} ${header})
endforeach()

# Appends to the list `modules` this module and those that it links, at any depth.
function(afterglow_collect_modules module)
  list(APPEND modules ${module})
  get_target_property(links ${module} LINK_LIBRARIES)
  foreach(link IN LISTS links)
    if(link MATCHES "^(store|bus|listeners|tools)_" AND NOT link IN_LIST modules)
      afterglow_collect_modules(${link})
    endif()
  endforeach()
  return(PROPAGATE modules)
endfunction()

# Users link the archives, but get none of their dependencies' headers or definitions.
add_library(afterglow_package INTERFACE)
set_target_properties(afterglow_package PROPERTIES EXPORT_NAME afterglow)
target_compile_features(afterglow_package INTERFACE cxx_std_20)
target_link_libraries(afterglow_package INTERFACE $<LINK_ONLY:tools_library>)
install(TARGETS afterglow_package EXPORT afterglow INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

block()
  set(modules "")
  afterglow_collect_modules(tools_library)
  install(TARGETS ${modules} EXPORT afterglow
          ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/afterglow COMPONENT development)
endblock()
# So that building the program alone is enough to install.
add_dependencies(afterglow tools_library)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/afterglow)
set(version_file ${PROJECT_BINARY_DIR}/package/afterglow-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(EXPORT afterglow NAMESPACE afterglow:: FILE afterglow-targets.cmake
        DESTINATION ${package_dir} COMPONENT development)
install(FILES cmake/afterglow-config.cmake ${version_file}
        DESTINATION ${package_dir} COMPONENT development)
