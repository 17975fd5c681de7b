#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tools/api/response.h"
#include "tools/server/http_request.h"

namespace afterglow {

struct HttpOptions {
  std::string host = "127.0.0.1";  // An address or a name.
  std::uint16_t port = 0;          // 0 picks a free one.
  // One more connection takes the place of an idle one.
  std::size_t max_connections = 4096;
  // Requests being answered, each on a thread of its own. One more gets a 503.
  std::size_t max_requests = 512;
  // For the whole head of a request to arrive, from the connection's start or its last answer.
  std::chrono::milliseconds read_timeout = std::chrono::seconds(30);
  // For a client to take any more of its answer.
  std::chrono::milliseconds write_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds stop_grace = std::chrono::seconds(2);
};

// Answers a GET or a HEAD. Called on many threads at once, and may block. An exception is a 500.
using HttpHandler = std::function<Response(const HttpRequest&)>;
// Hears of each answer once it is sent or cut, refusals too. An unreadable request is empty.
using HttpObserver =
    std::function<void(const HttpRequest&, int status, std::chrono::duration<double> time)>;

// A read-only HTTP/1.1 server. A connection has a thread only while it is being answered. If a body
// fails after part of it was sent, the connection is reset, so that no client takes it for whole.
class HttpServer {
 public:
  // Listens at once; clients wait until Start(). Throws std::runtime_error if it cannot.
  explicit HttpServer(const HttpOptions& options);
  ~HttpServer();

  std::uint16_t port() const;
  // Such as "http://127.0.0.1:18080".
  std::string url() const;

  // Call once. What the functions refer to must last until Stop() returns.
  void Start(HttpHandler handler, HttpObserver observer = {});
  void StopAccepting();
  // Gives answers `stop_grace` to finish, cuts the rest, and waits for handlers to return.
  void Stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace afterglow
