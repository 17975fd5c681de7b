#include "tools/server/pages.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "store/base/text.h"
#include "tools/fleet/tune.h"
#include AFTERGLOW_WEB_SUMS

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
namespace {

// A file of the web pages, built into the program.
struct Asset {
  std::string_view name;
  std::string_view content_type;
  std::string_view bytes;
};

const auto& Assets() {
  static const Asset assets[] = {{"app.js", "text/javascript; charset=utf-8", afterglow_script},
                                 {"app.css", "text/css; charset=utf-8", afterglow_style},
                                 {"icon.svg", "image/svg+xml", afterglow_icon}};
  return assets;
}

constexpr std::string_view kContentSecurityPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'self'; form-action 'none'; frame-ancestors 'self'";

// Part of the assets' addresses, so that browsers can keep them for good.
std::size_t VersionOfAssets() {
  static const std::size_t version = [] {
    std::size_t hash = 0;
    for (const Asset& asset : Assets())
      hash = 31 * hash + std::hash<std::string_view>()(asset.bytes);
    return hash;
  }();
  return version;
}

std::string HtmlText(std::string_view text) {
  std::string html;
  for (const char c : Printable(text)) {
    const bool is_markup = std::string_view("&<>\"").find(c) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return html;
}

Response DocumentResponse(int status, const std::string& base_path, const PageOptions& options) {
  std::string settings = options.driver_logs.empty() ? "" : " data-driver-logs";
  if (options.max_listed_apps)
    settings += fmt::format(R"( data-max-listed-apps="{}")", *options.max_listed_apps);
  Response response = TextResponse(
      status, fmt::format(R"(<!doctype html>
<html lang="en" data-title="{2}"{3}>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{2}</title>
<base href="{0}/">
<link rel="icon" href="{0}/static/icon.svg">
<link rel="stylesheet" href="{0}/static/app.css?v={1:x}">
<script defer src="{0}/static/app.js?v={1:x}"></script>
<body><noscript>These pages need JavaScript. The REST API under api/v1 does not.</noscript>
)",
                          base_path, VersionOfAssets(), HtmlText(options.title), settings));
  response.content_type = "text/html; charset=utf-8";
  response.headers = {{"Content-Security-Policy", std::string(kContentSecurityPolicy)},
                      {"Referrer-Policy", "same-origin"}};
  return response;
}

std::optional<Response> AssetResponse(std::string_view name) {
  const Asset* asset = std::ranges::find(Assets(), name, &Asset::name);
  if (asset == std::end(Assets())) return std::nullopt;
  return Response{.content_type = std::string(asset->content_type),
                  .headers = {{"Cache-Control", "max-age=31536000, immutable"}},
                  .body = [bytes = asset->bytes](const Sink& sink) { sink(bytes); }};
}

}  // namespace

std::optional<std::string> ParseBasePath(std::string_view text) {
  static const RE2 plain_path(R"((/\.*[\w~%:@=+,-][\w~%:@=+,.-]*)*)");
  std::string path(text);
  if (!path.starts_with('/')) path.insert(0, "/");
  if (path.ends_with('/')) path.pop_back();
  return RE2::FullMatch(path, plain_path) ? std::optional(path) : std::nullopt;
}

std::optional<Response> PageAt(const std::vector<std::string>& segments,
                               const std::string& base_path, const PageOptions& options,
                               HistoryProvider& history) {
  constexpr std::string_view kPlainPages[] = {"logs", "fleet", "select"};
  if (segments.empty() ||
      (segments.size() == 1 && std::ranges::count(kPlainPages, segments[0]) > 0))
    return DocumentResponse(kHttpOk, base_path, options);
  if (segments[0] == "jobs" &&
      (segments.size() == 2 || (segments.size() == 3 && segments[2] == "latest")))
    return DocumentResponse(FindJob(history, segments[1]) ? kHttpOk : kHttpNotFound, base_path,
                            options);
  if (segments.size() == 2 && segments[0] == "static") return AssetResponse(segments[1]);
  if (segments[0] != "history") return std::nullopt;
  const bool exists = segments.size() == 1 || history.FindApplication(segments[1]);
  return DocumentResponse(exists ? kHttpOk : kHttpNotFound, base_path, options);
}

}  // namespace afterglow
