#include "tools/server/pages.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "tools/server/assets.h"

namespace afterglow {
namespace {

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

Response DocumentResponse(int status, const std::string& base_path) {
  Response response = TextResponse(status, fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Afterglow</title>
<base href="{0}/">
<link rel="icon" href="{0}/static/icon.svg">
<link rel="stylesheet" href="{0}/static/app.css?v={1:x}">
<script defer src="{0}/static/app.js?v={1:x}"></script>
<body><noscript>These pages need JavaScript. The REST API under api/v1 does not.</noscript>
)",
                                                       base_path, VersionOfAssets()));
  response.content_type = "text/html; charset=utf-8";
  response.headers = {{"Content-Security-Policy", std::string(kContentSecurityPolicy)},
                      {"Referrer-Policy", "same-origin"},
                      {"Cache-Control", "no-store"}};
  return response;
}

std::optional<Response> AssetResponse(std::string_view name) {
  const std::span<const Asset> assets = Assets();
  const auto asset = std::ranges::find(assets, name, &Asset::name);
  if (asset == assets.end()) return std::nullopt;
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
                               const std::string& base_path, HistoryProvider& history) {
  if (segments.empty() || (segments.size() == 1 && segments[0] == "logs"))
    return DocumentResponse(kHttpOk, base_path);
  if (segments.size() == 2 && segments[0] == "static") return AssetResponse(segments[1]);
  if (segments[0] != "history") return std::nullopt;
  const bool exists = segments.size() == 1 || history.FindApplication(segments[1]);
  return DocumentResponse(exists ? kHttpOk : kHttpNotFound, base_path);
}

}  // namespace afterglow
