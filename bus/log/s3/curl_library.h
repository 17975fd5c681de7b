#pragma once

#include <curl/curl.h>

namespace afterglow::s3 {

// Loaded on first use: linking libcurl, and all that it links, would double the time that every
// command takes to start.
struct CurlLibrary {
  // Throws std::runtime_error if it is not installed.
  static const CurlLibrary& Get();

  decltype(&curl_easy_init) easy_init;
  decltype(&curl_easy_cleanup) easy_cleanup;
  decltype(&curl_easy_reset) easy_reset;
  decltype(&curl_easy_setopt) easy_setopt;
  decltype(&curl_easy_perform) easy_perform;
  decltype(&curl_easy_getinfo) easy_getinfo;
  decltype(&curl_easy_strerror) easy_strerror;
  decltype(&curl_slist_append) slist_append;
  decltype(&curl_slist_free_all) slist_free_all;
};

}  // namespace afterglow::s3
