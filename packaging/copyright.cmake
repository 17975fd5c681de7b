# Writes the program's copyright file: our licence, then that of each npm package in the pages.
# Usage: cmake -DWEB=tools/web -DINPUTS=ESBUILD_METAFILE -DOUTPUT=FILE -P copyright.cmake
set(text [[
Afterglow
Copyright 2026 the Afterglow authors

Licensed under the Apache License, Version 2.0: https://www.apache.org/licenses/LICENSE-2.0
On Debian, its text is in /usr/share/common-licenses/Apache-2.0.

The web pages inside the program include the packages below.
]])

file(READ ${INPUTS} inputs)
string(REGEX MATCHALL "node_modules/(@[^/\"]+/)?[^/\"]+" folders "${inputs}")
list(REMOVE_DUPLICATES folders)
list(SORT folders)
foreach(folder IN LISTS folders)
  file(READ ${WEB}/${folder}/package.json manifest)
  string(JSON name GET "${manifest}" name)
  string(JSON version GET "${manifest}" version)
  file(READ ${WEB}/${folder}/LICENSE licence)
  string(STRIP "${licence}" licence)
  string(APPEND text "\n== ${name} ${version} ==\n\n${licence}\n")
endforeach()
file(WRITE ${OUTPUT} "${text}")
