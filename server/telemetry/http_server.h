#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

struct mg_context;
struct mg_connection;

namespace sparsewire {

// Serves /metrics, /healthz and /readyz until it is destroyed.
class HttpServer {
 public:
  // Called on the server's own threads.
  struct Sources {
    std::function<std::string()> metrics;
    std::function<bool()> ready;
  };

  // `address` is HOST:PORT. Port 0 takes any that is free.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const std::string& address,
                                                           Sources sources);
  ~HttpServer();

  int port() const;

 private:
  explicit HttpServer(Sources sources) : sources_(std::move(sources)) {}

  int Answer(mg_connection* connection) const;

  const Sources sources_;
  mg_context* context_ = nullptr;
};

}  // namespace sparsewire
