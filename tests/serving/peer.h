// A caller that does just what a test tells it, one step at a time, with none of the SDK's manners.
// Messages are in protobuf's text format.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace grpc {
class Channel;
}

namespace sparsewire {

using Headers = std::map<std::string, std::string>;

// One call, which is cancelled with this object if it has not ended.
class OpenCall {
 public:
  OpenCall(OpenCall&&) noexcept;
  ~OpenCall();

  // These are false once the call has ended. An empty payload is left out.
  bool Send(const std::string& text, const std::string& payload = "");
  bool SendBytes(const std::string& message);

  // Says that no more will be sent.
  void Close();

  // Takes every reply, and gives the first; as bytes, if the service is not Sparsewire's. An error
  // has the reason, request id and retry hint of its trailers.
  absl::StatusOr<std::string> Finish();

 private:
  friend class Peer;
  struct State;

  explicit OpenCall(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// One connection. Its window is so small that a reply of 128 KiB stays with the server until it is
// asked for. Thread-safe.
class Peer {
 public:
  explicit Peer(const std::string& address, const std::string& token = "");

  // `rpc` is one of Sparsewire's, such as "Put", or else a whole path. Sends only the headers.
  OpenCall Open(const std::string& rpc, const Headers& headers = {},
                absl::Duration timeout = absl::Minutes(1)) const;

  // Sends the only message of a call.
  OpenCall Start(const std::string& rpc, const std::string& text, const std::string& payload = "",
                 absl::Duration timeout = absl::Minutes(1)) const;

  absl::StatusOr<std::string> Ask(const std::string& rpc, const std::string& text = "",
                                  const Headers& headers = {}) const;
  absl::StatusOr<std::string> AskInBytes(const std::string& rpc, const std::string& message) const;

  // Whether gRPC's health service says SERVING. Nothing if it does not answer.
  std::optional<bool> Serving() const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string token_;
};

// The fields of an array: a sparse one with one column that holds `value` in its first row, and a
// dense vector of f64 whose elements are payload 0.
std::string SparseColumn(int64_t rows, double value = 2);
std::string VectorInPayload(int64_t length);

// A Multiply of a stored SparseColumn by 3, and what its reply holds if the value is 2.
std::string TimesThree(const std::string& name);
inline constexpr const char* kSix = "list: 6";

}  // namespace sparsewire
