// The soak's calls that are cancelled, or run out of time. One that ends first is checked as ever.
#include <grpcpp/create_channel.h>

#include <memory>

#include "client/cpp/session.h"
#include "proto/array_codec.h"
#include "proto/transport.h"
#include "sparsewire/v1/service.grpc.pb.h"
#include "tests/load/soak/scene.h"

namespace sparsewire::load {
namespace {

// The SDK cannot cancel a product or an upload, but generated stubs can.
using Stub = v1::SparsewireService::Stub;

absl::Status StatusOf(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

// The server refuses at once a call whose deadline it cannot meet.
bool IsOutOfTime(const absl::Status& status) {
  return absl::IsDeadlineExceeded(status) || ReasonOf(status) == reason::kOverloaded.name;
}

// From 20 us to 20 ms, and as likely to be in any doubling.
absl::Duration Moment(Dice& dice) {
  return absl::Microseconds((20 + dice.Below(20)) << dice.Below(10));
}

Verdict HurriedProduct(Scene& scene, Dice& dice) {
  Subject& subject = dice.AnySubject(scene);
  const Probe x = dice.ProbeFor(subject.first);
  const History::Reading reading(subject.history);
  ASSIGN_OR_RETURN(const Matrix a, scene.client.Open(reading.reference()));
  const absl::StatusOr<Result> y = scene.client.Multiply({a, x.ToArray()}, {Moment(dice)});
  return IsOutOfTime(y.status()) ? Allowed(y.status()) : Judge(y, reading, x);
}

Verdict CancelledProduct(Stub& stub, Scene& scene, Dice& dice) {
  Subject& subject = dice.AnySubject(scene);
  const Probe x = dice.ProbeFor(subject.first);
  const History::Reading reading(subject.history);
  v1::MultiplyRequest request;
  request.mutable_a()->set_name(reading.reference());
  std::vector<Elements> parts;
  *request.mutable_x()->mutable_array() = EncodeArray(x.ToArray(), parts);
  request.add_payloads(parts[0].data(), parts[0].bytes());

  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  v1::MultiplyResponse response;
  grpc::Status status;
  const auto call = stub.AsyncMultiply(&context, request, &queue);
  call->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  const absl::Time patience = absl::Now() + Moment(dice) / 4;
  if (queue.AsyncNext(&tag, &ok, absl::ToChronoTime(patience)) == grpc::CompletionQueue::TIMEOUT) {
    context.TryCancel();
    queue.Next(&tag, &ok);
  }

  if (status.error_code() == grpc::CANCELLED) return Allowed(StatusOf(status));
  if (!status.ok()) {
    const auto& trailers = context.GetServerTrailingMetadata();
    const auto why = trailers.find(kReasonTrailer);
    if (why == trailers.end()) return StatusOf(status);
    return AllowedByWrites(reading,
                           WithReason(StatusOf(status), {why->second.data(), why->second.size()}));
  }
  const std::vector<absl::Cord> payloads(response.payloads().begin(), response.payloads().end());
  return Judge(Decode(response.y(), payloads, response.info()), reading, x);
}

// Half of an array is sent to a name that is in use, whose readers would notice a new version.
Verdict TornUpload(Stub& stub, Scene& scene, Dice& dice, bool cancel) {
  constexpr int64_t kPartBytes = 64 * kKiB;
  v1::PutRequest first;
  first.set_name(dice.AnySubject(scene).history.name());
  first.add_payload_sizes(4 * kPartBytes);
  first.mutable_array()->add_shape(4 * kPartBytes);
  first.mutable_array()->mutable_values()->set_dtype(v1::DTYPE_I8);
  first.mutable_array()->mutable_values()->set_payload(0);
  v1::PutRequest part;
  part.add_payloads(std::string(kPartBytes, 1));

  grpc::ClientContext context;
  if (!cancel) context.set_deadline(absl::ToChronoTime(absl::Now() + Moment(dice)));
  v1::PutResponse response;
  const auto upload = stub.Put(&context, &response);
  if (upload->Write(first) && upload->Write(part) && upload->Write(part) && cancel) {
    absl::SleepFor(Moment(dice) / 4);
  }
  if (cancel) context.TryCancel();
  const absl::Status status = StatusOf(upload->Finish());
  if (status.ok()) return absl::DataLossError("half of an upload was acknowledged");
  return (cancel ? absl::IsCancelled(status) : IsOutOfTime(status)) ? Allowed(status) : status;
}

Verdict CancelledDownload(Scene& scene, Dice& /*dice*/) {
  v1::GetRequest request;
  request.set_name(kSteadyName);
  request.mutable_conversion()->set_format(v1::FORMAT_DENSE);
  const absl::Status status = scene.transport.Download(
      MethodPath("Get"), SerializeMessage(request),
      [](const absl::Cord&) { return absl::CancelledError(); },
      [&] { return SerializeMessage(request); }, absl::Now() + absl::Minutes(1));
  if (status.ok()) return absl::DataLossError("a download had no message");
  return absl::IsCancelled(status) ? Allowed(status) : status;
}

// The caller takes the first message, and then reads nothing until its deadline.
Verdict StalledDownload(Scene& scene, Dice& dice) {
  const absl::Duration timeout = absl::Milliseconds(10) + 2 * Moment(dice);
  const absl::Time deadline = absl::Now() + timeout;
  ASSIGN_OR_RETURN(const Matrix steady, scene.client.Open(kSteadyName));
  const absl::StatusOr<Array> copy = steady.Get(
      {.conversion = {Format::kDense}, .timeout = timeout, .progress = [&](int64_t, int64_t) {
         absl::SleepFor(deadline - absl::Now());
       }});
  if (copy.ok()) return RightIf(CheckCopy(*copy, Format::kDense, kSteady));
  return IsOutOfTime(copy.status()) ? Allowed(copy.status()) : copy.status();
}

}  // namespace

std::vector<Kind> BrokenOffKinds(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  const std::shared_ptr<Stub> stub = v1::SparsewireService::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  const auto torn = [stub](bool cancel) {
    return [=](Scene& scene, Dice& dice) { return TornUpload(*stub, scene, dice, cancel); };
  };
  return {{"deadline: product", 80, HurriedProduct},
          {"deadline: upload", 10, torn(false)},
          {"deadline: download", 2, StalledDownload},
          {"cancel: product", 80,
           [stub](Scene& scene, Dice& dice) { return CancelledProduct(*stub, scene, dice); }},
          {"cancel: upload", 10, torn(true)},
          {"cancel: download", 2, CancelledDownload}};
}

}  // namespace sparsewire::load
