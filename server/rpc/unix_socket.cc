#include "server/rpc/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/strip.h"
#include "core/error.h"

namespace sparsewire {

absl::Status CheckUnixSocketIsFree(absl::string_view address) {
  absl::string_view path = address;
  if (!absl::ConsumePrefix(&path, "unix:")) return absl::OkStatus();
  const auto refuse = [address](absl::string_view cause) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", Quoted(address), ": ", cause));
  };
  sockaddr_un target = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof target.sun_path) return refuse("the path is too long for a socket");
  path.copy(target.sun_path, path.size());

  std::error_code ignored;
  if (!is_directory(std::filesystem::absolute(target.sun_path, ignored).parent_path(), ignored)) {
    return refuse("its directory does not exist");
  }
  const int probe = socket(AF_UNIX, SOCK_STREAM, 0);
  const bool answered = connect(probe, reinterpret_cast<sockaddr*>(&target), sizeof target) == 0;
  close(probe);
  return answered ? refuse("it is in use") : absl::OkStatus();
}

void RemoveUnixSocket(absl::string_view address) {
  if (absl::ConsumePrefix(&address, "unix:")) unlink(std::string(address).c_str());
}

}  // namespace sparsewire
