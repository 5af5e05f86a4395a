// The soak's bad requests. They bypass the SDK's checks, so only the server can give the reason.
#include <google/protobuf/text_format.h>

#include <stdexcept>

#include "client/cpp/session.h"
#include "tests/load/soak/scene.h"

namespace sparsewire::load {
namespace {

template <typename Request>
absl::Cord Encoded(const std::string& text) {
  Request request;
  if (!google::protobuf::TextFormat::ParseFromString(text, &request)) throw std::logic_error(text);
  return absl::Cord(request.SerializeAsString());
}

Kind Refused(const char* name, Reason reason, const char* method, const absl::Cord& request) {
  return {
      absl::StrCat("bad: ", name), 10, [=](Scene& scene, Dice&) -> Verdict {
        const absl::Time deadline = absl::Now() + absl::Minutes(1);
        const absl::Status status =
            scene.transport.Call(MethodPath(method), request, deadline).status();
        if (ReasonOf(status) == reason.name && status.code() == reason.code) return reason.name;
        return absl::DataLossError(absl::StrCat("must be ", reason.name, ": ", status.ToString()));
      }};
}

// Its parts are lists, such as "2, 2".
std::string Csr(const char* shape, const char* offsets, const char* columns) {
  return absl::StrCat("array { format: FORMAT_CSR shape: [", shape, "] offsets { list: [", offsets,
                      "] } column_indices { list: [", columns,
                      "] } values { dtype: DTYPE_F64 list: [1, 2] } }");
}

// One number, repeated.
std::string Ones(const char* shape, const char* dtype = "F64") {
  return absl::StrCat("array { shape: [", shape, "] strides: [0, 0] values { dtype: DTYPE_", dtype,
                      " list: [1] } }");
}

Kind BadProduct(const char* name, Reason reason, const std::string& a, const std::string& x) {
  return Refused(name, reason, "Multiply",
                 Encoded<v1::MultiplyRequest>(absl::StrCat("a { ", a, " } x { ", x, " }")));
}

}  // namespace

// The writes are aimed at the steady matrix, whose readers would notice if one took effect.
std::vector<Kind> BadKinds() {
  const std::string steady = absl::StrCat("name: '", kSteadyName, "' ");
  const std::string x = Ones("2, 1");
  return {
      Refused("not protobuf", reason::kMalformedMessage, "Multiply", absl::Cord("\x0a\x7f\xff")),
      BadProduct("no x", reason::kInvalidField, steady, ""),
      BadProduct("misspelled name", reason::kInvalidName, "name: 'two words'", x),
      BadProduct("unknown name", reason::kNameNotFound, "name: 'nobody'", x),
      BadProduct("unknown version", reason::kVersionNotFound,
                 absl::StrCat("name: '", kSteadyName, "@000000000000'"), x),
      BadProduct("negative extent", reason::kInvalidShape, Csr("-2, 2", "0, 1, 2", "0, 1"), x),
      BadProduct("falling offsets", reason::kInvalidOffsets, Csr("3, 2", "0, 2, 1, 2", "0, 1"), x),
      BadProduct("index past the end", reason::kIndexOutOfRange, Csr("2, 2", "0, 1, 2", "0, 2"), x),
      BadProduct("too few rows", reason::kShapeMismatch, steady, x),
      BadProduct("another dtype", reason::kDTypeMismatch, steady, Ones("1024, 1", "F32")),
      BadProduct("huge result", reason::kTooLarge, steady, Ones("1024, 1000000000")),
      Refused("chain of no steps", reason::kInvalidField, "Chain",
              Encoded<v1::ChainRequest>(absl::StrCat("x { ", x, " }"))),
      Refused("not 2:4", reason::kOverfullGroup, "Convert",
              Encoded<v1::ConvertRequest>(absl::StrCat(
                  "source { ", Ones("4, 8", "F16"), " } conversion { format: FORMAT_TWO_FOUR }"))),
      Refused("put of a negative index", reason::kIndexOutOfRange, "Put",
              Encoded<v1::PutRequest>(steady + Csr("2, 2", "0, 1, 2", "0, -1"))),
      Refused("put cut short", reason::kWrongLength, "Put",
              Encoded<v1::PutRequest>(steady + "payload_sizes: 8 payloads: 'half' array { shape: 1 "
                                               "values { dtype: DTYPE_F64 payload: 0 } }")),
      Refused("stale delete", reason::kGenerationMismatch, "Delete",
              Encoded<v1::DeleteRequest>(steady + "if_generation: 99")),
  };
}

}  // namespace sparsewire::load
