#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/string_view.h"

namespace sparsewire {

// Stands between a client and an HTTP server on 127.0.0.1, to note the requests and to cause the
// faults that the server will not. Thread-safe.
class Proxy {
 public:
  struct Call {
    std::string head;  // The request line and the headers.
    std::string body;
    int server_port = 0;
    bool hang_up = false;  // Once the reply is sent, however little that is.

    // The server's whole reply.
    std::string Forward() const;
  };

  // Returns the bytes of the reply.
  using Handler = std::function<std::string(Call&)>;

  explicit Proxy(int server_port);
  ~Proxy();

  std::string endpoint() const;

  // Gives `handler` the next `times` requests whose heads start like the shell pattern `pattern`,
  // in place of any earlier rule. The rest are forwarded.
  void On(const std::string& pattern, int times, Handler handler);
  void Heal() { On("", 0, nullptr); }

  // How many heads have matched since the rule was last set.
  int Count(const std::string& pattern) const;
  int connections() const;

 private:
  void Accept();
  void Serve(int socket);
  Handler HandlerFor(const std::string& head);

  const int server_port_;
  const int listener_;

  mutable std::mutex mutex_;
  std::string pattern_;
  int times_ = 0;
  Handler handler_;
  std::vector<std::string> heads_;
  std::vector<int> sockets_;

  std::vector<std::jthread> servers_;
  std::jthread acceptor_;
};

// A whole HTTP reply. Each of `headers` ends in CRLF.
std::string HttpReply(int status, absl::string_view body, absl::string_view headers = "");

}  // namespace sparsewire
