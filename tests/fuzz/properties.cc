// The input is a properties file, and also a JVM's command line.

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "tests/fuzz/target.h"
#include "tools/config/properties_file.h"

namespace afterglow {
namespace {

std::string EscapedForFile(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    escaped += code > 127 || std::isalnum(code) != 0 ? std::string(1, byte)
                                                     : fmt::format("\\u{:04x}", code);
  }
  return escaped;
}

std::string AsFile(const Properties& properties) {
  std::string file;
  for (const Property& property : properties) {
    // Indented, so that a key may start with a byte-order mark.
    file += ' ' + EscapedForFile(property.key) + '=' + EscapedForFile(property.value) + '\n';
  }
  return file;
}

std::string AsOptions(const Properties& properties) {
  std::string options;
  for (const Property& property : properties) {
    options += " '-D";
    for (const char byte : property.key + '=' + property.value) {
      options += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
    }
    options += '\'';
  }
  return options;
}

void CheckParser(std::string_view text, Properties (*parse)(std::string_view),
                 std::string (*write)(const Properties&)) {
  Properties properties;
  try {
    properties = parse(text);
  } catch (const std::runtime_error&) {
    return;
  }
  Promise(std::ranges::adjacent_find(properties, std::greater_equal(), &Property::key) ==
              properties.end(),
          "keys are sorted, and none repeats");
  const std::string written = write(properties);
  Promise(parse(written) == properties, "what is written out reads back the same", written);
}

}  // namespace

std::vector<std::string> Seeds() {
  return {"# Logs\nspark.history.fs.logDirectory  s3a://logs/spark \r\nspark.history.ui.port=1\n",
          "\xEF\xBB\xBF! old\na\\ b : c,\\\n   d\\t\\u00e9\\uD83D\\uDE00\ra\\ b\n",
          R"(-Xmx1g -Dspark.a=1 "-Dspark.b=two \"words\"" -Dspark.c='$x' -Dspark.d\ e)"};
}

}  // namespace afterglow

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = afterglow::InputText(data, size);
  afterglow::CheckParser(text, afterglow::ParseProperties, afterglow::AsFile);
  afterglow::CheckParser(text, afterglow::ParseJavaOptions, afterglow::AsOptions);
  return 0;
}
