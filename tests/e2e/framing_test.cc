// What the SDK sends as HTTP/2, where a proxy would care and a gRPC server cannot tell.

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "client/cpp/transport.h"
#include "tests/support/scratch_directory.h"

namespace sparsewire {
namespace {

constexpr size_t kPrefaceBytes = 24;
constexpr uint8_t kData = 0, kSettings = 4, kEndStream = 1;

struct FrameHeader {
  std::array<uint8_t, 3> length;
  uint8_t type;
  uint8_t flags;
  std::array<uint8_t, 4> stream;
};

bool Receive(int peer, void* into, size_t bytes) {
  return bytes == 0 || recv(peer, into, bytes, MSG_WAITALL) == static_cast<ssize_t>(bytes);
}

bool Skip(int peer, size_t bytes) { return Receive(peer, std::string(bytes, 0).data(), bytes); }

// Plays a server until the first frame of a request's body, and hangs up.
bool FirstDataEndsTheStream(int listener) {
  const int peer = accept(listener, nullptr, nullptr);
  const absl::Cleanup hang_up = [peer] { close(peer); };
  FrameHeader frame = {.type = kSettings};
  if (send(peer, &frame, sizeof frame, MSG_NOSIGNAL) < 0) return false;
  for (size_t rest = kPrefaceBytes; Skip(peer, rest) && Receive(peer, &frame, sizeof frame);) {
    if (frame.type == kData) return (frame.flags & kEndStream) != 0;
    rest = frame.length[0] << 16 | frame.length[1] << 8 | frame.length[2];
  }
  return false;
}

TEST(Framing, EndsADownloadsRequestInTheFrameThatCarriesIt) {
  const ScratchDirectory scratch;
  const std::string path = scratch.path() / "socket";
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  const absl::Cleanup stop = [listener] { close(listener); };
  ASSERT_EQ(bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  std::future<bool> ended = std::async(std::launch::async, FirstDataEndsTheStream, listener);

  const ClientOptions options = {.failover = false};
  Transport transport({.members = {"unix:" + path}}, options);
  const absl::Status outcome = transport.Download(
      "/Service/Get", absl::Cord("request"), [](const absl::Cord&) { return absl::OkStatus(); },
      [] { return absl::Cord("request"); }, absl::Now() + absl::Minutes(1));
  EXPECT_TRUE(absl::IsUnavailable(outcome)) << outcome;
  EXPECT_TRUE(ended.get());
}

}  // namespace
}  // namespace sparsewire
