#include "tests/server/store/proxy.h"

#include <fnmatch.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace sparsewire {
namespace {

constexpr absl::string_view kExpect = "Expect: 100-continue\r\n";
constexpr absl::string_view kClose = "Connection: close\r\n";

// `attach` is bind or connect.
int Socket(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (attach(made, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0) {
    throw std::system_error(errno, std::generic_category(), "the proxy's socket");
  }
  return made;
}

// A blocking send takes all, unless the peer has gone.
void Send(int socket, absl::string_view bytes) {
  send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

bool ReceiveMore(int socket, std::string& bytes) {
  std::array<char, 1 << 16> more;
  const ssize_t count = recv(socket, more.data(), more.size(), 0);
  if (count > 0) bytes.append(more.data(), count);
  return count > 0;
}

std::optional<Proxy::Call> ReceiveCall(int socket) {
  std::string bytes;
  while (!absl::StrContains(bytes, "\r\n\r\n")) {
    if (!ReceiveMore(socket, bytes)) return std::nullopt;
  }
  const size_t end = bytes.find("\r\n\r\n");
  Proxy::Call call = {bytes.substr(0, end + 2), bytes.substr(end + 4)};
  if (absl::StrReplaceAll({{kExpect, ""}}, &call.head) > 0) {
    Send(socket, "HTTP/1.1 100 Continue\r\n\r\n");
  }
  constexpr absl::string_view kLength = "Content-Length: ";
  const size_t at = call.head.find(std::string(kLength));
  const size_t length =
      at == std::string::npos ? 0 : std::stoul(call.head.substr(at + kLength.size()));
  while (call.body.size() < length) {
    if (!ReceiveMore(socket, call.body)) return std::nullopt;
  }
  return call;
}

bool Matches(const std::string& head, const std::string& pattern) {
  return fnmatch((pattern + "*").c_str(), head.c_str(), 0) == 0;
}

}  // namespace

std::string Proxy::Call::Forward() const {
  const int server = Socket(server_port, connect);
  Send(server, absl::StrCat(head, kClose, "\r\n", body));
  std::string reply;
  while (ReceiveMore(server, reply)) {
  }
  close(server);
  return absl::StrReplaceAll(reply, {{kClose, ""}});
}

Proxy::Proxy(int server_port) : server_port_(server_port), listener_(Socket(0, bind)) {
  listen(listener_, SOMAXCONN);
  acceptor_ = std::jthread([this] { Accept(); });
}

Proxy::~Proxy() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
  servers_.clear();
  for (const int socket : sockets_) close(socket);
  close(listener_);
}

std::string Proxy::endpoint() const {
  sockaddr_in address = {};
  socklen_t size = sizeof(address);
  getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
  return absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
}

void Proxy::On(const std::string& pattern, int times, Handler handler) {
  const std::lock_guard lock(mutex_);
  pattern_ = pattern;
  times_ = times;
  handler_ = std::move(handler);
  heads_.clear();
}

int Proxy::Count(const std::string& pattern) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(heads_, [&](const auto& head) { return Matches(head, pattern); });
}

int Proxy::connections() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(sockets_);
}

void Proxy::Accept() {
  for (int socket = 0; (socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::lock_guard lock(mutex_);
    sockets_.push_back(socket);
    servers_.emplace_back([this, socket] { Serve(socket); });
  }
}

void Proxy::Serve(int socket) {
  while (std::optional<Call> call = ReceiveCall(socket)) {
    call->server_port = server_port_;
    Send(socket, HandlerFor(call->head)(*call));
    if (call->hang_up) break;
  }
  shutdown(socket, SHUT_RDWR);
}

Proxy::Handler Proxy::HandlerFor(const std::string& head) {
  const std::lock_guard lock(mutex_);
  heads_.push_back(head);
  if (times_ == 0 || !Matches(head, pattern_)) return &Call::Forward;
  --times_;
  return handler_;
}

std::string HttpReply(int status, absl::string_view body, absl::string_view headers) {
  return absl::StrCat("HTTP/1.1 ", status, " X\r\nContent-Length: ", body.size(), "\r\n", headers,
                      "\r\n", body);
}

}  // namespace sparsewire
