#include "bus/log/s3/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <memory>
#include <random>
#include <thread>

#include "bus/log/names.h"
#include "bus/log/remote.h"
#include "bus/log/s3/curl_library.h"

namespace afterglow::s3 {
namespace {

constexpr long kConnectSeconds = 5;
constexpr long kStallSeconds = 10;
constexpr long kStallBytesPerSecond = 1024;
constexpr std::size_t kLargestBody = 64 << 20;

constexpr int kMostTries = 5;
constexpr Millis kFirstBackOff = 100;
// Reached by time-outs alone, which say that the server is dead rather than busy.
constexpr std::chrono::seconds kLastTryAfter(15);

std::size_t TakeBody(char* bytes, std::size_t, std::size_t count, void* response) {
  std::string& body = static_cast<HttpResponse*>(response)->body;
  if (body.size() + count > kLargestBody) return 0;
  body.append(bytes, count);
  return count;
}

std::size_t TakeHeader(char* bytes, std::size_t, std::size_t count, void* response) {
  const std::string_view line(bytes, count);
  if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    static_cast<HttpResponse*>(response)->headers[LowerCase(line.substr(0, colon))] =
        WithoutOuterSpace(line.substr(colon + 1));
  }
  return count;
}

int AbortIfInterrupted(void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return RemoteInterruption::IsActive() ? 1 : 0;
}

bool MayPass(CURLcode code) {
  constexpr CURLcode kPassing[] = {
      CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
      CURLE_SSL_CONNECT_ERROR,    CURLE_SEND_ERROR,      CURLE_RECV_ERROR,
      CURLE_GOT_NOTHING,          CURLE_PARTIAL_FILE,    CURLE_HTTP2,
      CURLE_HTTP2_STREAM};
  return std::ranges::count(kPassing, code) > 0;
}

// S3 and STS send some passing failures as 400.
bool MayPass(const HttpResponse& response) {
  constexpr std::string_view kPassing[] = {"<Code>RequestTimeout<", "<Code>Throttling",
                                           "<Code>IDPCommunicationError<"};
  const auto is_named = [&](auto code) { return response.body.find(code) != std::string::npos; };
  const int status = response.status;
  return (status >= 500 && status != 501) || status == 408 || status == 429 ||
         (status == 400 && std::ranges::any_of(kPassing, is_named));
}

HttpResponse FetchOnce(const HttpRequest& request) {
  if (RemoteInterruption::IsActive()) return {.failure = "interrupted"};
  const CurlLibrary& curl = CurlLibrary::Get();
  // A handle keeps its connections open between requests.
  thread_local const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl.easy_init(),
                                                                   curl.easy_cleanup);
  if (!handle) throw std::bad_alloc();
  curl.easy_reset(handle.get());
  const auto set = [&](CURLoption option, auto value) {
    if (curl.easy_setopt(handle.get(), option, value) != CURLE_OK) {
      throw std::runtime_error(fmt::format("libcurl refuses option {}", static_cast<int>(option)));
    }
  };

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl.slist_free_all);
  for (const std::string& header : request.headers) {
    headers.reset(curl.slist_append(headers.release(), header.c_str()));
    if (!headers) throw std::bad_alloc();
  }
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "afterglow");
  if (request.head_only) set(CURLOPT_NOBODY, 1L);
  if (!request.form.empty()) set(CURLOPT_POSTFIELDS, request.form.c_str());
  if (!request.ca_bundle.empty()) set(CURLOPT_CAINFO, request.ca_bundle.c_str());
  if (const HttpRequest::Signer& signer = request.signer; !signer.access_key.empty()) {
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", signer.region).c_str());
    set(CURLOPT_USERNAME, signer.access_key.c_str());
    set(CURLOPT_PASSWORD, signer.secret_key.c_str());
  }
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, kStallBytesPerSecond);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, AbortIfInterrupted);

  HttpResponse response;
  set(CURLOPT_FILETIME, 1L);
  set(CURLOPT_BUFFERSIZE, 256L << 10);
  set(CURLOPT_WRITEFUNCTION, TakeBody);
  set(CURLOPT_WRITEDATA, &response);
  set(CURLOPT_HEADERFUNCTION, TakeHeader);
  set(CURLOPT_HEADERDATA, &response);
  const CURLcode code = curl.easy_perform(handle.get());
  if (code == CURLE_ABORTED_BY_CALLBACK) return {.failure = "interrupted"};
  if (code == CURLE_WRITE_ERROR) return {.failure = "the answer is far larger than was asked for"};
  if (code != CURLE_OK) return {.failure = curl.easy_strerror(code), .may_pass = MayPass(code)};

  long status = 0;
  curl_off_t modified_seconds = 0;
  curl.easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &status);
  curl.easy_getinfo(handle.get(), CURLINFO_FILETIME_T, &modified_seconds);
  response.status = static_cast<int>(status);
  response.modified_ms = std::max<Millis>(modified_seconds, 0) * 1000;
  response.may_pass = MayPass(response);
  return response;
}

}  // namespace

std::string HttpResponse::Header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

HttpResponse Fetch(const HttpRequest& request) {
  const auto last_try = std::chrono::steady_clock::now() + kLastTryAfter;
  for (int tries = 1;; ++tries) {
    HttpResponse response = FetchOnce(request);
    if (!response.may_pass || tries == kMostTries || std::chrono::steady_clock::now() > last_try) {
      return response;
    }
    // At random, so that threads which were throttled together do not return together.
    const Millis longest = kFirstBackOff << (tries - 1);
    std::random_device chance;
    std::this_thread::sleep_for(
        std::chrono::milliseconds(std::uniform_int_distribution(longest / 2, longest)(chance)));
  }
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 128 && std::isalnum(byte) != 0) || c == '-' || c == '.' ||
                       c == '_' || c == '~' || kept.find(c) != std::string_view::npos;
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace afterglow::s3
