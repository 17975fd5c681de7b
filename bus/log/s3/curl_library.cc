#include "bus/log/s3/curl_library.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace afterglow::s3 {
namespace {

template <class Function>
void FindSymbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(std::string("libcurl lacks ") + name);
}

CurlLibrary LoadCurl() {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(std::string("reading S3 needs the package libcurl4: ") + dlerror());
  }
  CurlLibrary curl{};
  FindSymbol(library, "curl_easy_init", curl.easy_init);
  FindSymbol(library, "curl_easy_cleanup", curl.easy_cleanup);
  FindSymbol(library, "curl_easy_reset", curl.easy_reset);
  FindSymbol(library, "curl_easy_setopt", curl.easy_setopt);
  FindSymbol(library, "curl_easy_perform", curl.easy_perform);
  FindSymbol(library, "curl_easy_getinfo", curl.easy_getinfo);
  FindSymbol(library, "curl_easy_strerror", curl.easy_strerror);
  FindSymbol(library, "curl_slist_append", curl.slist_append);
  FindSymbol(library, "curl_slist_free_all", curl.slist_free_all);
  decltype(&curl_global_init) global_init = nullptr;
  FindSymbol(library, "curl_global_init", global_init);
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
    throw std::runtime_error("libcurl cannot start");
  return curl;
}

}  // namespace

const CurlLibrary& CurlLibrary::Get() {
  static const CurlLibrary curl = LoadCurl();
  return curl;
}

}  // namespace afterglow::s3
