// A real server for tests, on the back end that $SPARSEWIRE_TEST_BACKEND names, or else "auto".
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cpp/client.h"
#include "tests/e2e/process.h"

namespace sparsewire {

// From each flag, such as "--max-batch", to its value. One that takes none has an empty one.
using Flags = std::map<std::string, std::string>;

// `flags`, and defaults for the rest: free ports on the loopback address, and this store.
std::vector<std::string> ServerArguments(const std::filesystem::path& store, Flags flags);

struct HttpReply {
  int64_t code = 0;
  std::string body;
};

// How a server is run, apart from its flags.
struct Launch {
  std::string program = "sparsewire-server";  // Or another that takes its flags: see Process.
  std::vector<std::string> environment;       // NAME=VALUE.
};

class Server {
 public:
  // Returns once the server says that it is ready. Its store is empty.
  explicit Server(Flags flags = {}, Launch launch = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // Fails the test unless the server is still up and ends well on SIGTERM.
  ~Server();

  Outcome Stop(int signal) { return process_->Stop(signal); }

  // Does not wait for what follows.
  void Signal(int signal) const { process_->Signal(signal); }

  // Returns once it is frozen. SIGCONT thaws it.
  void Pause() const { process_->Pause(); }

  // For a server that ends by itself.
  Outcome Wait() { return process_->Wait(); }

  // After Stop or Wait, with the same flags and store.
  void Start();

  const std::string& address() const { return address_; }
  const std::string& http_address() const { return http_address_; }
  const std::string& backend() const { return backend_; }

  Client Connect(const ClientOptions& options = {}) const;
  HttpReply Fetch(const std::string& path) const;

  // The value of one series, named with its labels as /metrics prints it.
  std::optional<double> Metric(const std::string& series) const;

 private:
  Flags flags_;
  Launch launch_;
  ScratchDirectory store_;
  std::optional<Process> process_;
  std::string address_;
  std::string http_address_;
  std::string backend_;
};

// Tests that share one server, since a CUDA server is slow to start. Each finds its catalog empty.
class ServerTest : public testing::Test {
 protected:
  void TearDown() override;

  static Server& server();

  const Client client_ = server().Connect();
};

// Asks until the answer is yes, for what a server does after it has replied. False if it never is.
bool Eventually(absl::FunctionRef<bool()> holds);

}  // namespace sparsewire
