set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# GCC 12 reports false overlaps inside std::string (its bug 105329).
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# In a unity build GCC takes every source for a header, where file-local types would be a mistake.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
if(AFTERGLOW_WERROR)
  add_compile_options(-Werror)
endif()
if(AFTERGLOW_SANITIZE)
  set(sanitize_flag -fsanitize=${AFTERGLOW_SANITIZE})
  add_compile_options(${sanitize_flag} -fno-sanitize-recover=all -g1)
  add_link_options(${sanitize_flag})
endif()
