# Builds the sources of one folder as a library named after it: store/kv becomes store_kv.
function(afterglow_module folder)
  string(REPLACE "/" "_" name ${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY AFTERGLOW_MODULES ${folder})
endfunction()

# Compiles a Cap'n Proto schema into a module.
function(afterglow_schema module schema)
  set(CAPNPC_OUTPUT_DIR ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${CAPNPC_OUTPUT_DIR})
  capnp_generate_cpp(sources headers ${schema})
  target_sources(${module} PRIVATE ${sources} ${headers})
  target_include_directories(${module} SYSTEM PUBLIC ${CAPNPC_OUTPUT_DIR})
endfunction()
