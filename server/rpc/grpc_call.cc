#include "server/rpc/grpc_call.h"

#include <utility>

#include "core/error.h"
#include "proto/transport.h"

namespace sparsewire {

void GrpcCall::Await(Request request, const Metrics::CallCounter& count,
                     absl::AnyInvocable<void(const std::shared_ptr<GrpcCall>&)> arrived) {
  const auto shared = std::make_shared<GrpcCall>(count);
  GrpcCall* call = shared.get();
  Completion* done = call->Then([call](bool) {
    if (call->context_.IsCancelled()) call->left_ = true;
  });
  call->context_.AsyncNotifyWhenDone(done);
  request(&call->context_, &call->message_, &call->stream_,
          call->Then([call, done, arrived = std::move(arrived)](bool ok) mutable {
            if (ok) return arrived(call->shared_from_this());
            delete done;  // gRPC never completes it for a call that did not come.
          }));
}

Completion* GrpcCall::Then(Completion completion) {
  return new Completion([self = shared_from_this(),
                         completion = std::move(completion)](bool ok) mutable { completion(ok); });
}

absl::Cord GrpcCall::TakeMessage() {
  absl::Cord message = ToCord(message_);
  message_.Clear();
  return message;
}

void GrpcCall::Read(absl::AnyInvocable<void(std::optional<absl::Cord>)> then) {
  stream_.Read(&message_, Then([this, then = std::move(then)](bool ok) mutable {
    if (ok) return then(TakeMessage());
    // A read fails alike when the caller has finished and when it has gone. A send tells which.
    stream_.SendInitialMetadata(Then([this, then = std::move(then)](bool sent) mutable {
      if (!sent) left_ = true;
      then(std::nullopt);
    }));
  }));
}

void GrpcCall::Write(absl::Cord message, absl::AnyInvocable<void(bool)> then) {
  stream_.Write(ToByteBuffer(std::move(message)), Then(std::move(then)));
}

void GrpcCall::Reply(absl::Cord message) {
  count_(absl::StatusCode::kOk);
  stream_.WriteAndFinish(ToByteBuffer(std::move(message)), {}, grpc::Status::OK, Then([](bool) {}));
}

void GrpcCall::Finish(const absl::Status& status) {
  count_(status.code());
  if (const std::string reason = ReasonOf(status); !reason.empty()) {
    context_.AddTrailingMetadata(kReasonTrailer, reason);
  }
  stream_.Finish(ToGrpcStatus(status), Then([](bool) {}));
}

}  // namespace sparsewire
