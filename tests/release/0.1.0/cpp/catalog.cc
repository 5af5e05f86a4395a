// Connections, names, versions and errors.

#include <sparsewire/client.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "checks.h"

namespace release {
namespace {

void CheckInfo(const sw::ServerInfo& server) {
  Check(!server.release.empty() && !server.backend.empty() && !server.device.empty());
  for (const int64_t limit :
       {server.max_message_bytes, server.max_admitted_bytes, server.max_extent, server.max_batch,
        server.max_items, server.max_calls, server.max_streams, server.max_names,
        server.cache_bytes, server.resident_bytes, server.workspace_bytes}) {
    Check(limit > 0);
  }
  Check(server.max_stored_bytes == 0 && server.idle_timeout > absl::ZeroDuration());
  const sw::AccessInfo& access = server.access;
  Check(access.principal.empty() && access.prefixes == std::vector<std::string>{""});
  Check(access.role == sw::AccessInfo::Role::kAdmin);
  Check(std::string(sw::NameOf(access.role.value())) == "admin");
  Check(std::string(sw::NameOf(sw::AccessInfo::Role::kWrite)) == "write");
  Check(std::string(sw::NameOf(sw::AccessInfo::Role::kRead)) == "read");
}

void CheckVersions(const sw::Client& client) {
  int64_t left = -1;
  const sw::Progress progress = [&](int64_t done, int64_t total) { left = total - done; };
  const sw::Matrix first = Must(client.Put(
      "kept.a", Triangle(), {.if_generation = 0, .timeout = kTimeout, .progress = progress}));
  Check(left == 0 && first.name() == "kept.a" && first.generation().has_value());
  Check(first.reference() == "kept.a@" + first.version());
  CheckFails(client.Put("kept.a", DenseOf({1}, {7}), {.if_generation = 0}), "GENERATION_MISMATCH");

  const sw::Matrix staged = Must(client.Put("kept.a", DenseOf({1}, {7}),
                                            {.stage = true, .if_generation = first.generation()}));
  const sw::Matrix follower = Must(client.Open("kept.a"));
  Check(follower.version().empty() && !follower.generation().has_value());
  Check(Must(follower.Pin({.timeout = kTimeout})).version() == first.version());

  const sw::NameInfo name = Must(client.Promote(
      staged.reference(), {.if_generation = staged.generation(), .timeout = kTimeout}));
  Check(name.name == "kept.a" && name.current == staged.version() && name.versions.size() == 2);
  Check(name.generation > first.generation());
  left = -1;
  CheckValues(Must(follower.Get({.timeout = kTimeout, .progress = progress})), {7});
  Check(left == 0);
  CheckValues(Must(Must(client.Open(first.reference())).Get()), {1, 2, 3});

  const std::vector<sw::NameInfo> names = Must(client.List("kept.", {.timeout = kTimeout}));
  Check(names.size() == 1 && names[0].versions.at(0).version == first.version());
  Must(client.Delete("kept.a", {.if_generation = name.generation}));
  Check(Must(client.List()).empty());
}

void CheckPlans(const std::vector<sw::PlanInfo>& plans) {
  Check(!plans.empty());
  for (const sw::PlanInfo& plan : plans) {
    Check(plan.op == sw::Op::kNone && !plan.kernel.empty() && plan.bytes >= 0 && plan.variant >= 0);
    Check(plan.min_width <= plan.max_width && plan.timed_width >= 0 && !plan.convolution);
    Check(!(plan.deterministic && plan.pending));
    for (const sw::Candidate& each : plan.candidates) {
      Check(!each.kernel.empty() && each.variant >= 0 && each.bytes >= 0);
      Check(!each.failure.empty() || each.time >= absl::ZeroDuration());
    }
  }
}

void CheckDescription(const sw::Client& client) {
  const sw::Matrix a = Must(client.Put("described", Triangle(), {.wait = true}));
  const sw::Description description = Must(a.Describe({.picture_size = 2, .timeout = kTimeout}));
  Check(description.name.current == a.version() && description.resident_bytes >= 0);
  CheckPlans(description.plans);

  const sw::VersionInfo& version = description.version;
  Check(version.format == sw::Format::kCsr && version.dtype == sw::DType::kF64);
  Check(version.shape == Integers{2, 2} && version.rows == 2 && version.columns == 2);
  Check(!version.batch.has_value() && version.entries == 3 && version.stored_bytes > 0);
  Check(version.create_time > absl::UnixEpoch());
  Check(version.row_labels == sw::LabelKind::kNone &&
        version.column_labels == sw::LabelKind::kNone);

  const sw::Structure& structure = description.structure.value();
  Check(structure.entries == 3 && structure.explicit_zeros == 0 && structure.empty_rows == 0);
  Check(structure.shortest_row == 1 && structure.median_row == 1 && structure.longest_row == 2);
  Check(structure.symmetry == sw::SymmetryClass::kNone);
  const sw::Picture& picture = structure.picture;
  Check(picture.rows == 2 && picture.columns == 2);
  CheckNear(picture.counts, {1, 1, 0, 1});
}

void CheckErrors(const sw::Client& client) {
  const absl::Status absent = Must(client.Open("absent")).Describe().status();
  Check(absent.code() == absl::StatusCode::kNotFound && sw::ReasonOf(absent) == "NAME_NOT_FOUND");
  Check(!sw::RequestIdOf(absent).empty() && !sw::RetryHintOf(absent).has_value());
  Check(absent.code() == sw::reason::kNameNotFound.code);
  CheckFails(client.Open("no name"), "INVALID_NAME");
  CheckFails(client.Promote("described@000000000000"), "VERSION_NOT_FOUND");
  CheckFails(client.Put("bad", DenseOf({2, 2}, {1})), "WRONG_LENGTH");
  CheckFails(client.Put("bad", sw::CooView(1, 1, Indices{1}, Indices{0}, Doubles{1})),
             "INDEX_OUT_OF_RANGE");
  CheckFails(client.Put("bad", sw::CsrView(2, 1, Indices{0, 2, 1}, Indices{0}, Doubles{1})),
             "INVALID_OFFSETS");
}

void CheckReasons() {
  const auto check = [](const sw::Reason& reason, absl::StatusCode code, const std::string& name) {
    Check(reason.code == code && reason.name == name, name);
  };
  using Code = absl::StatusCode;
  check(sw::reason::kMalformedMessage, Code::kInvalidArgument, "MALFORMED_MESSAGE");
  check(sw::reason::kInvalidField, Code::kInvalidArgument, "INVALID_FIELD");
  check(sw::reason::kInvalidName, Code::kInvalidArgument, "INVALID_NAME");
  check(sw::reason::kInvalidShape, Code::kInvalidArgument, "INVALID_SHAPE");
  check(sw::reason::kInvalidOffsets, Code::kInvalidArgument, "INVALID_OFFSETS");
  check(sw::reason::kInvalidFile, Code::kInvalidArgument, "INVALID_FILE");
  check(sw::reason::kIndexOutOfRange, Code::kInvalidArgument, "INDEX_OUT_OF_RANGE");
  check(sw::reason::kWrongLength, Code::kInvalidArgument, "WRONG_LENGTH");
  check(sw::reason::kShapeMismatch, Code::kInvalidArgument, "SHAPE_MISMATCH");
  check(sw::reason::kDTypeMismatch, Code::kInvalidArgument, "DTYPE_MISMATCH");
  check(sw::reason::kInvalidCode, Code::kInvalidArgument, "INVALID_CODE");
  check(sw::reason::kOverfullGroup, Code::kInvalidArgument, "OVERFULL_GROUP");
  check(sw::reason::kUnknownLabel, Code::kInvalidArgument, "UNKNOWN_LABEL");
  check(sw::reason::kTooLarge, Code::kInvalidArgument, "TOO_LARGE");
  check(sw::reason::kNameNotFound, Code::kNotFound, "NAME_NOT_FOUND");
  check(sw::reason::kVersionNotFound, Code::kNotFound, "VERSION_NOT_FOUND");
  check(sw::reason::kGenerationMismatch, Code::kAborted, "GENERATION_MISMATCH");
  check(sw::reason::kInvalidCredentials, Code::kUnauthenticated, "INVALID_CREDENTIALS");
  check(sw::reason::kRoleTooLow, Code::kPermissionDenied, "ROLE_TOO_LOW");
  check(sw::reason::kNameNotAllowed, Code::kPermissionDenied, "NAME_NOT_ALLOWED");
  check(sw::reason::kOverloaded, Code::kResourceExhausted, "OVERLOADED");
  check(sw::reason::kOutOfMemory, Code::kResourceExhausted, "OUT_OF_MEMORY");
  check(sw::reason::kStoreFull, Code::kResourceExhausted, "STORE_FULL");
  check(sw::reason::kExpired, Code::kDeadlineExceeded, "EXPIRED");
  check(sw::reason::kIdle, Code::kDeadlineExceeded, "IDLE");
  check(sw::reason::kAbandoned, Code::kCancelled, "ABANDONED");
  check(sw::reason::kNotServing, Code::kUnavailable, "NOT_SERVING");
  check(sw::reason::kDeviceLost, Code::kUnavailable, "DEVICE_LOST");
  check(sw::reason::kStoreFailure, Code::kUnavailable, "STORE_FAILURE");
  check(sw::reason::kStoreDamaged, Code::kDataLoss, "STORE_DAMAGED");
  check(sw::reason::kStoreTooNew, Code::kFailedPrecondition, "STORE_TOO_NEW");
  check(sw::reason::kNotConverged, Code::kFailedPrecondition, "NOT_CONVERGED");
  check(sw::reason::kNotAStore, Code::kFailedPrecondition, "NOT_A_STORE");
  check(sw::reason::kDeviceFailure, Code::kInternal, "DEVICE_FAILURE");
  check(sw::reason::kBadReply, Code::kInternal, "BAD_REPLY");
}

// `value` is spelt so by NameOf.
void CheckName(auto value, const std::string& name) { Check(sw::NameOf(value) == name, name); }

void CheckNames() {
  CheckName(sw::DType::kF32, "f32");
  CheckName(sw::DType::kF64, "f64");
  CheckName(sw::DType::kF16, "f16");
  CheckName(sw::DType::kBF16, "bf16");
  CheckName(sw::DType::kC64, "c64");
  CheckName(sw::DType::kC128, "c128");
  CheckName(sw::DType::kI8, "i8");
  CheckName(sw::DType::kI32, "i32");
  CheckName(sw::DType::kI64, "i64");
  CheckName(sw::Format::kDense, "dense");
  CheckName(sw::Format::kCoo, "coo");
  CheckName(sw::Format::kCsr, "csr");
  CheckName(sw::Format::kCsc, "csc");
  CheckName(sw::Format::kBsr, "bsr");
  CheckName(sw::Format::kTwoFour, "2:4");
  CheckName(sw::Format::kOneTwo, "1:2");
  CheckName(sw::GroupLayout::kPlain, "plain");
  CheckName(sw::GroupLayout::kCutlass, "cutlass");
  CheckName(sw::GroupLayout::kBitmask, "bitmask");
  CheckName(sw::GroupLayout::kDense, "dense");
  CheckName(sw::Pruning::kNone, "none");
  CheckName(sw::Pruning::kPosition, "position");
  CheckName(sw::Pruning::kMagnitude, "magnitude");
  CheckName(sw::LabelKind::kNone, "none");
  CheckName(sw::LabelKind::kInteger, "integer");
  CheckName(sw::LabelKind::kText, "text");
  CheckName(sw::SymmetryClass::kSymmetric, "symmetric");
  CheckName(sw::SymmetryClass::kHermitian, "hermitian");
  CheckName(sw::SymmetryClass::kSkewSymmetric, "skew_symmetric");
  CheckName(sw::SymmetryClass::kPattern, "pattern");
  CheckName(sw::SymmetryClass::kNone, "none");
  CheckName(sw::Activation::kRelu, "relu");
  CheckName(sw::Activation::kReluSq, "relu_sq");
  CheckName(sw::Activation::kGelu, "gelu");
  CheckName(sw::Activation::kGeluTanh, "gelu_tanh");
  CheckName(sw::Activation::kSilu, "silu");
  CheckName(sw::Activation::kTanh, "tanh");
  CheckName(sw::Gate::kGlu, "glu");
  CheckName(sw::Gate::kSwiglu, "swiglu");
  CheckName(sw::Gate::kReglu, "reglu");
  CheckName(sw::Gate::kGeglu, "geglu");
  CheckName(sw::Gate::kSwigluOai, "swiglu_oai");
  CheckName(sw::Pairing::kInterleaved, "interleaved");
  CheckName(sw::Pairing::kConcatenated, "concatenated");
  CheckName(sw::ConvKind::kFprop, "fprop");
  CheckName(sw::ConvKind::kDgrad, "dgrad");
  CheckName(sw::ConvKind::kWgrad, "wgrad");
  CheckName(sw::ConvMode::kCrossCorrelation, "cross_correlation");
  CheckName(sw::ConvMode::kConvolution, "convolution");
  CheckName(sw::SolveMethod::kCg, "cg");
  CheckName(sw::SolveMethod::kBicgstab, "bicgstab");
  CheckName(sw::Preconditioner::kNone, "none");
  CheckName(sw::Preconditioner::kJacobi, "jacobi");
  CheckName(sw::Stop::kConverged, "converged");
  CheckName(sw::Stop::kMaxIterations, "max_iterations");
  CheckName(sw::Stop::kStagnated, "stagnated");
  CheckName(sw::Stop::kBreakdown, "breakdown");
}

}  // namespace

void CheckConnections(const std::string& address) {
  const sw::Client client = Must(sw::Client::Connect(address, {.timeout = kTimeout,
                                                               .transfer_timeout = kTimeout,
                                                               .connections = 2,
                                                               .retry_overload = false,
                                                               .failover = false,
                                                               .token = "0123456789abcdef",
                                                               .cleartext_token = true}));
  CheckInfo(Must(client.Info({.timeout = kTimeout})));
  Check(client.refusals() == 0);

  const std::string file =
      std::filesystem::temp_directory_path() / ("sparsewire-token-" + std::to_string(getpid()));
  std::ofstream(file) << "0123456789abcdef\n";
  Must(sw::Client::Connect(address, {.token_file = file, .cleartext_token = true}));
  // That file holds no PEM.
  const sw::ClientTls tls = {
      .ca_file = file, .server_name = "localhost", .cert_file = file, .key_file = file};
  Check(!sw::Client::Connect(address, {.tls = tls}).ok());
  std::filesystem::remove(file);
  CheckFails(sw::Client::Connect(address, {.connections = 0}), "INVALID_FIELD");
}

void CheckCatalog(const sw::Client& client) {
  CheckVersions(client);
  CheckDescription(client);
  CheckErrors(client);
  CheckReasons();
  CheckNames();
}

}  // namespace release
