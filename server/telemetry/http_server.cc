#include "server/telemetry/http_server.h"

#include <civetweb.h>

#include <array>
#include <utility>

#include "core/error.h"

namespace sparsewire {
namespace {

int Send(mg_connection* connection, int code, const std::string& body) {
  mg_printf(connection,
            "HTTP/1.1 %d %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
            "Content-Length: %zu\r\nConnection: close\r\n\r\n",
            code, mg_get_response_code_text(connection, code), body.size());
  mg_write(connection, body.data(), body.size());
  return code;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& address,
                                                              Sources sources) {
  std::unique_ptr<HttpServer> server(new HttpServer(std::move(sources)));
  mg_callbacks callbacks = {};
  callbacks.begin_request = [](mg_connection* connection) {
    return static_cast<HttpServer*>(mg_get_request_info(connection)->user_data)->Answer(connection);
  };
  auto options = std::to_array<const char*>({"listening_ports", address.c_str(), "num_threads",
                                             "32", "request_timeout_ms", "1000", nullptr});
  server->context_ = mg_start(&callbacks, server.get(), options.data());
  if (server->context_ == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot serve HTTP on ", Quoted(address),
                                               ": it is in use, or not an address of this host"));
  }
  return server;
}

HttpServer::~HttpServer() { mg_stop(context_); }

int HttpServer::port() const {
  mg_server_port port = {};
  mg_get_server_ports(context_, 1, &port);
  return port.port;
}

int HttpServer::Answer(mg_connection* connection) const {
  const absl::string_view path =
      absl::NullSafeStringView(mg_get_request_info(connection)->local_uri);
  if (path == "/metrics") return Send(connection, 200, sources_.metrics());
  if (path == "/healthz") return Send(connection, 200, "ok\n");
  if (path == "/readyz") {
    return sources_.ready() ? Send(connection, 200, "ok\n") : Send(connection, 503, "not ready\n");
  }
  return Send(connection, 404, "try /metrics, /healthz or /readyz\n");
}

}  // namespace sparsewire
