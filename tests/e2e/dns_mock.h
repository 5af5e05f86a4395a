// A DNS server on the loopback address, which gives every name the same IPv4 addresses.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"

namespace sparsewire {

class DnsMock {
 public:
  DnsMock() {
    setenv("no_grpc_proxy", "test.", 1);
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* any = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_, any, size) != 0 || getsockname(socket_, any, &size) != 0) {
      throw std::runtime_error("no port for DNS");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { Serve(); });
  }

  ~DnsMock() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
    unsetenv("no_grpc_proxy");
  }

  // What a client gives to look a name up here.
  std::string Target(int port) const {
    return absl::StrCat("dns://127.0.0.1:", port_, "/replicas.test.:", port);
  }

  // The addresses are 127.0.0.1 to 127.0.0.`count`.
  void SetCount(char count) { count_ = count; }

 private:
  static constexpr size_t kHeaderBytes = 12;

  void Serve() const {
    std::array<char, 512> query = {};
    while (true) {
      sockaddr_in peer = {};
      socklen_t size = sizeof peer;
      auto* any = reinterpret_cast<sockaddr*>(&peer);
      const ssize_t length = recvfrom(socket_, query.data(), query.size(), 0, any, &size);
      if (length <= 0) return;
      const std::string reply = Answer(std::string(query.data(), length));
      sendto(socket_, reply.data(), reply.size(), 0, any, size);
    }
  }

  std::string Answer(std::string message) const {
    // The question is a name that ends in a zero, then two bytes of type, and two of class.
    const size_t end_of_name = message.find('\0', kHeaderBytes);
    const char count = message[end_of_name + 2] == 1 ? count_.load() : '\0';
    message.resize(end_of_name + 5);
    message.replace(2, 10, {'\x81', '\x80', 0, 1, 0, count, 0, 0, 0, 0});
    for (char host = 1; host <= count; ++host) {
      message.append({'\xc0', kHeaderBytes, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, host});
    }
    return message;
  }

  const int socket_ = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  int port_ = 0;
  std::atomic<char> count_ = 1;
  std::thread thread_;
};

}  // namespace sparsewire
