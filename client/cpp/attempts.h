// One attempt at a call, on a completion queue. gRPC's callback API would be shorter, but its idle
// threads sleep for 100 ms at a time.
#pragma once

#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/time/time.h"
#include "client/cpp/endpoint.h"

namespace sparsewire {

// What the calls of a connection share. The queue of the asynchronous ones is shut down by the last
// to let go, as each of them may yet send another request.
struct Line {
  explicit Line(const Endpoint& endpoint);
  ~Line();

  grpc::GenericStub stub;
  const std::shared_ptr<BearerToken> token;
  std::atomic<int64_t> refusals = 0;
  std::shared_ptr<grpc::CompletionQueue> replies;
};

// Does gRPC's work on this thread until the one operation in `queue` ends. True if it succeeded.
bool Await(grpc::CompletionQueue& queue);

// The headers of an attempt, and what gRPC fills in as it goes on.
class Attempt {
 public:
  // For one of these two to be called once, when the attempt has ended.
  absl::Status Status();
  absl::StatusOr<absl::Cord> Reply();

 protected:
  Attempt(Line& line, const grpc::ByteBuffer& first_message, absl::Time deadline);

  Line& line_;
  grpc::ClientContext context_;
  grpc::ByteBuffer reply_;
  grpc::Status status_;

 private:
  absl::string_view Trailer(const char* key) const;
};

class UnaryAttempt : public Attempt {
 public:
  UnaryAttempt(Line& line, const std::string& method, const grpc::ByteBuffer& request,
               absl::Time deadline, grpc::CompletionQueue& queue);

  // The queue yields `tag` once, when the attempt has ended.
  void Start(void* tag);

 private:
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader_;
};

// Each step blocks, and is false once the attempt has ended.
class StreamAttempt : public Attempt {
 public:
  // Does not yet write `first_message`.
  StreamAttempt(Line& line, const std::string& method, const grpc::ByteBuffer& first_message,
                absl::Time deadline, grpc::CompletionQueue& queue);

  bool Write(const grpc::ByteBuffer& message);
  bool EndWrites();
  std::optional<absl::Cord> Read();
  void Cancel() { context_.TryCancel(); }

  // Waits for the end.
  Attempt& Finish();

 private:
  grpc::CompletionQueue& queue_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

}  // namespace sparsewire
