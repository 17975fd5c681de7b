find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS program_options url)
find_package(CapnProto REQUIRED CONFIG)
find_package(Snappy REQUIRED CONFIG)
find_package(leveldb REQUIRED CONFIG)
find_package(simdjson REQUIRED CONFIG)
find_package(utf8cpp REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(spdlog REQUIRED CONFIG)
find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED CONFIG)
find_package(CURL 7.88 REQUIRED)  # Only its headers: bus/log/s3 loads it on first use.
find_package(PkgConfig REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libzstd liblz4 snappy liblzf libxxhash zlib)
pkg_check_modules(Re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# For our programs, not our libraries. Events are made on one thread and freed on another, which
# the C library's allocator does slowly. Sanitizers bring their own.
if(NOT AFTERGLOW_SANITIZE)
  find_package(mimalloc REQUIRED CONFIG)
  set(allocator mimalloc)
endif()
