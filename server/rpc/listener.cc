#include "server/rpc/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/error.h"

namespace sparsewire {
namespace {

// For the store, the GPU's driver and the rest.
constexpr int64_t kOtherDescriptors = 1024;

// Returns the lowest descriptor that no connection may have.
int MakeRoomFor(int64_t connections) {
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  const auto wanted = static_cast<rlim_t>(connections + kOtherDescriptors);
  files.rlim_cur = std::max(files.rlim_cur, std::min(files.rlim_max, wanted));
  setrlimit(RLIMIT_NOFILE, &files);
  const auto limit = static_cast<int64_t>(std::min(files.rlim_cur, wanted));
  constexpr int64_t kOpenAlready = 128;
  return static_cast<int>(
      std::min(connections + kOpenAlready, limit - std::min(limit / 4, kOtherDescriptors / 2)));
}

void Set(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

absl::StatusOr<int> Bind(const sockaddr* address, socklen_t size) {
  const int bound = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  Set(bound, SOL_SOCKET, SO_REUSEADDR, 1);
  // Connections inherit these. A keepalive ping cannot get past a full socket, so the timeout is
  // what frees a reply to a peer that is frozen.
  constexpr int kUnacknowledgedMs = 20'000;
  Set(bound, IPPROTO_TCP, TCP_NODELAY, 1);
  Set(bound, IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedMs);
  if (bound >= 0 && bind(bound, address, size) == 0 && listen(bound, SOMAXCONN) == 0) return bound;
  const int error = errno;
  close(bound);
  return absl::UnavailableError(error == EADDRINUSE      ? "it is in use"
                                : error == EADDRNOTAVAIL ? "it is not an address of this host"
                                : error == ENOENT || error == ENOTDIR
                                    ? "its directory does not exist"
                                    : std::strerror(error));
}

absl::StatusOr<int> BindUnix(const std::string& path) {
  sockaddr_un target = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof target.sun_path) {
    return absl::UnavailableError("the path is too long for a socket");
  }
  path.copy(target.sun_path, path.size());
  const auto* address = reinterpret_cast<sockaddr*>(&target);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const bool dead = connect(probe, address, sizeof target) != 0 && errno == ECONNREFUSED;
  close(probe);
  std::error_code ignored;
  if (dead && std::filesystem::is_socket(path, ignored)) unlink(path.c_str());
  return Bind(address, sizeof target);
}

absl::StatusOr<int> BindTcp(absl::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  const std::string port(address.substr(colon + 1));
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found); error != 0) {
    return absl::UnavailableError(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> all(found, freeaddrinfo);
  // Of a name such as localhost, IPv4 is the address that every client tries.
  while (found->ai_family != AF_INET && found->ai_next != nullptr) found = found->ai_next;
  return Bind(found->ai_addr, found->ai_addrlen);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const std::string& address,
                                                         int64_t max_connections) {
  absl::string_view path = address;
  const bool is_unix = absl::ConsumePrefix(&path, "unix:");
  absl::ConsumePrefix(&path, "//");  // As in unix:///run/sparsewire.
  const absl::StatusOr<int> bound = is_unix ? BindUnix(std::string(path)) : BindTcp(address);
  RETURN_IF_ERROR(
      Prefixed(absl::StrCat("cannot listen on ", Quoted(address), ": "), bound.status()));
  std::unique_ptr<Listener> listener(new Listener(*bound, MakeRoomFor(max_connections)));
  if (is_unix) listener->path_ = std::string(path);
  return listener;
}

Listener::~Listener() {
  Stop();
  close(socket_);
}

void Listener::Start(std::function<void(int)> take) {
  thread_ = std::jthread([this, take = std::move(take)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      // To block in accept would be to choose the descriptor before the connection comes.
      pollfd listening = {socket_, POLLIN};
      poll(&listening, 1, -1);
      const int connection = accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (connection < 0) {
        absl::SleepFor(absl::Milliseconds(5));  // Descriptors or memory may come free.
      } else if (connection < first_refused_) {
        take(connection);
      } else {
        close(connection);
      }
    }
  });
}

void Listener::Stop() {
  thread_.request_stop();
  shutdown(socket_, SHUT_RDWR);
  thread_ = {};
  if (!path_.empty()) unlink(std::exchange(path_, {}).c_str());
}

int Listener::port() const {
  sockaddr_in6 address = {};  // The port lies at the same place in both families.
  socklen_t size = sizeof address;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace sparsewire
