#pragma once

// A small HTTP client for servers on loopback. It shares no code with the server.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace afterglow {

struct HttpReply {
  int status = 0;
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string body;                            // Without the framing of chunks.
};

// One connection. Calls throw std::runtime_error if it is refused, cut, or silent for a minute.
class HttpClient {
 public:
  explicit HttpClient(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience = {.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      close(socket_);
      throw std::runtime_error("cannot connect to port " + std::to_string(port));
    }
  }
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient() { close(socket_); }

  // Each line of `headers` ends in "\r\n".
  static std::string RequestText(const std::string& method, const std::string& target,
                                 const std::string& headers = "") {
    return method + " " + target + " HTTP/1.1\r\nHost: localhost\r\n" + headers + "\r\n";
  }

  HttpReply Get(const std::string& target, const std::string& headers = "") {
    Send(RequestText("GET", target, headers));
    return Receive();
  }

  void Send(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0) throw std::runtime_error("cannot send");
      bytes.remove_prefix(sent);
    }
  }

  // An answer without its body, as HEAD gets it.
  HttpReply ReceiveHead() {
    const std::string first = TakeLine();
    if (!first.starts_with("HTTP/1.")) throw std::runtime_error("no status line: " + first);
    HttpReply reply{.status = std::stoi(first.substr(first.find(' ')))};
    for (std::string line = TakeLine(); !line.empty(); line = TakeLine()) {
      std::string name = line.substr(0, line.find(':'));
      for (char& c : name) c = static_cast<char>(std::tolower(c));
      reply.headers[name] = line.substr(std::min(name.size() + 2, line.size()));
    }
    return reply;
  }

  HttpReply Receive() {
    HttpReply reply = ReceiveHead();
    if (reply.status == 204 || reply.status == 304) return reply;
    if (reply.headers.contains("content-length")) {
      reply.body = Take(std::stoul(reply.headers["content-length"]));
    } else if (reply.headers.contains("transfer-encoding")) {
      for (std::size_t size = 1; size > 0; TakeLine()) {
        size = std::stoul(TakeLine(), nullptr, 16);
        reply.body += Take(size);
      }
    } else {
      reply.body = ReceiveRest();
    }
    return reply;
  }

  // All that arrives until the server closes the connection.
  std::string ReceiveRest() {
    while (Fill()) continue;
    return std::exchange(unread_, {});
  }

 private:
  bool Fill() {
    std::array<char, 65536> bytes;
    const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
    if (size < 0) throw std::runtime_error("the connection was reset or fell silent");
    unread_.append(bytes.data(), size);
    return size > 0;
  }

  void FillOrThrow() {
    if (!Fill()) throw std::runtime_error("the connection was closed early");
  }

  std::string Take(std::size_t size) {
    while (unread_.size() < size) FillOrThrow();
    std::string taken = unread_.substr(0, size);
    unread_.erase(0, size);
    return taken;
  }

  std::string TakeLine() {
    while (unread_.find("\r\n") == std::string::npos) FillOrThrow();
    std::string line = Take(unread_.find("\r\n"));
    Take(2);
    return line;
  }

  int socket_;
  std::string unread_;
};

// One request on a connection of its own.
inline HttpReply HttpGet(int port, const std::string& target, const std::string& headers = "") {
  return HttpClient(port).Get(target, headers);
}

}  // namespace afterglow
