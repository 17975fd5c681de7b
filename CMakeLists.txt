cmake_minimum_required(VERSION 3.25)
project(afterglow VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A persistent status store for Apache Spark applications")

option(AFTERGLOW_TESTS "Build the tests" ON)
option(AFTERGLOW_BENCHMARKS "Build the benchmarks" ${AFTERGLOW_TESTS})
option(AFTERGLOW_WERROR "Treat compiler warnings as errors" OFF)
set(AFTERGLOW_SANITIZE "" CACHE STRING "A value for -fsanitize, such as thread or address,undefined")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

afterglow_module(store/model fmt::fmt)
afterglow_module(store/kv store_model leveldb::leveldb)
afterglow_module(store/schema store_kv CapnProto::capnp Boost::headers)
afterglow_schema(store_schema store/schema/records.capnp)
afterglow_module(store/status store_schema)

afterglow_module(bus/log store_model PkgConfig::Codecs LibArchive::LibArchive pugixml::pugixml
                 Boost::headers ${CMAKE_DL_LIBS})
target_include_directories(bus_log SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
afterglow_module(bus/decode store_model simdjson::simdjson utf8cpp Boost::headers)
afterglow_module(bus/dispatch store_model spdlog::spdlog Threads::Threads)
afterglow_module(bus/replay bus_log bus_decode bus_dispatch)

afterglow_module(listeners/live store_status PkgConfig::Re2)
afterglow_module(listeners/app listeners_live bus_dispatch)
afterglow_module(listeners/progress listeners_app)
afterglow_module(listeners/sql listeners_live bus_dispatch)
afterglow_module(listeners/streaming listeners_live bus_dispatch)

afterglow_module(tools/history listeners_app listeners_sql listeners_streaming bus_replay)
afterglow_module(tools/diagnosis tools_history)
afterglow_module(tools/api tools_diagnosis Boost::url utf8cpp)
afterglow_module(tools/server tools_api)
afterglow_module(tools/config store_model utf8cpp)
afterglow_module(tools/bench tools_history)
afterglow_module(tools/library tools_api)
afterglow_module(tools/cli tools_server tools_config tools_bench listeners_progress
                 Boost::program_options PkgConfig::Utf8proc)

# These loop over the metrics of every task, which GCC vectorises only at this level.
foreach(hot IN ITEMS store_model listeners_app)
  target_compile_options(${hot} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()
# The decoder is many small functions, and GCC's default budget for inlining them runs out.
target_compile_options(bus_decode PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
target_compile_definitions(tools_cli PRIVATE AFTERGLOW_VERSION="${PROJECT_VERSION}")
if(AFTERGLOW_SANITIZE MATCHES thread)
  # GCC warns that ThreadSanitizer ignores Asio's fences. That can add reports but not hide any.
  target_compile_options(tools_server PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()

include(cmake/web.cmake)

add_executable(afterglow tools/cli/main.cc)
target_link_libraries(afterglow PRIVATE ${allocator} tools_cli)

include(cmake/install.cmake)
include(cmake/debian.cmake)

if(AFTERGLOW_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
if(AFTERGLOW_TESTS OR AFTERGLOW_SANITIZE MATCHES fuzzer)
  include(cmake/fuzz.cmake)
endif()
if(AFTERGLOW_BENCHMARKS)
  include(cmake/benchmarks.cmake)
endif()
