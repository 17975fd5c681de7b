#include "tools/server/assets.h"

// The assembler copies a file in, and ends it with a NUL. C++ has no way to before C++26.
#define AFTERGLOW_EMBED(symbol, file)                                             \
  asm(".pushsection .rodata\n" #symbol ":\n.incbin \"" AFTERGLOW_WEB_DIR "/" file \
      "\"\n"                                                                      \
      ".byte 0\n.popsection");                                                    \
  extern "C" __attribute__((visibility("hidden"))) const char(symbol)[]

AFTERGLOW_EMBED(afterglow_script, "app.js");
AFTERGLOW_EMBED(afterglow_style, "app.css");
AFTERGLOW_EMBED(afterglow_icon, "icon.svg");

namespace afterglow {

std::span<const Asset> Assets() {
  static const Asset assets[] = {{"app.js", "text/javascript; charset=utf-8", afterglow_script},
                                 {"app.css", "text/css; charset=utf-8", afterglow_style},
                                 {"icon.svg", "image/svg+xml", afterglow_icon}};
  return assets;
}

}  // namespace afterglow
