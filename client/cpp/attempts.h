// One attempt at a call, on a completion queue. gRPC's callback API would be shorter, but its idle
// threads sleep for 100 ms at a time.
#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/time/time.h"
#include "client/cpp/endpoint.h"

namespace sparsewire {

// A channel to one member of an endpoint, both of which outlive it. Thread-safe.
class Line {
 public:
  Line(const Endpoint& endpoint, const std::string& member);

  grpc::GenericStub stub() const;
  BearerToken* token() const { return endpoint_.token.get(); }

  // Later attempts look the member up and connect anew. Those in progress keep the old channel.
  void Reopen();

 private:
  const Endpoint& endpoint_;
  const std::string& member_;
  mutable std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_;
};

// Where an attempt goes, and until when.
struct Heading {
  Line& line;
  absl::string_view matrix;  // For a proxy to route by. Sent only if it is a name.
  absl::Time deadline;
};

// Does gRPC's work on this thread until the one operation in `queue` ends. True if it succeeded.
bool Await(grpc::CompletionQueue& queue);

// The headers of an attempt, and what gRPC fills in as it goes on.
class Attempt {
 public:
  // For one of these two to be called once, when the attempt has ended.
  absl::Status Status();
  absl::StatusOr<absl::Cord> Reply();

  // From any thread.
  void Cancel() { context_.TryCancel(); }

 protected:
  Attempt(const Heading& heading, const grpc::ByteBuffer& first_message);

  Line& line_;
  grpc::ClientContext context_;
  grpc::ByteBuffer reply_;
  grpc::Status status_;

 private:
  absl::string_view Trailer(const char* key) const;
};

class UnaryAttempt : public Attempt {
 public:
  UnaryAttempt(const Heading& heading, const std::string& method, const grpc::ByteBuffer& request,
               grpc::CompletionQueue& queue);

  // The queue yields `tag` once, when the attempt has ended.
  void Start(void* tag);

 private:
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader_;
};

// Each step blocks. Once the attempt has ended, Write is false and Read is empty.
class StreamAttempt : public Attempt {
 public:
  // Does not yet write `first_message`.
  StreamAttempt(const Heading& heading, const std::string& method,
                const grpc::ByteBuffer& first_message, grpc::CompletionQueue& queue);

  bool Write(const grpc::ByteBuffer& message);
  void EndWrites();

  // Both in one step, for a request that is answered at once. If the reply ends first, a proxy
  // resets the stream, and gRPC then drops the unread messages though it reports success.
  void WriteLast(const grpc::ByteBuffer& message);

  std::optional<absl::Cord> Read();

  // Waits for the end.
  Attempt& Finish();

 private:
  grpc::CompletionQueue& queue_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

}  // namespace sparsewire
