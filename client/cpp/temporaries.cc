#include "client/cpp/temporaries.h"

#include <random>
#include <utility>

#include "client/cpp/operand_writer.h"
#include "client/cpp/transfer.h"

namespace sparsewire {
namespace {

// The call may have ended by running out of time, so the deletions have their own. It is short, as
// the caller waits, and the server collects what is left.
constexpr absl::Duration kTimeToDelete = absl::Seconds(5);

constexpr absl::string_view kNeed =
    "the call is too large for one message, and so needs temporary names, but ";

absl::StatusOr<std::string> PrefixFor(const AccessInfo& access) {
  if (access.role == AccessInfo::Role::kRead) {
    return Error(reason::kRoleTooLow, Quoted(access.principal), " may only read");
  }
  for (const std::string& prefix : access.prefixes) {
    if (prefix.size() + kTemporaryMark.size() + kTemporaryDigits <= kLongestName) return prefix;
  }
  return Error(reason::kNameNotAllowed, "no prefix of ", Quoted(access.principal),
               " leaves room for one");
}

}  // namespace

Temporaries::~Temporaries() {
  if (names_.empty()) return;
  const absl::Time deadline = absl::Now() + kTimeToDelete;
  for (const std::string& name : names_) {
    v1::DeleteRequest request;
    request.set_name(name);
    // This also fails for a name that was never written, which is as good.
    session_
        .Call<v1::DeleteResponse>("Delete", request, deadline,
                                  {name, Intent::Effect::kRepeatableWrite, /*waits=*/false,
                                   /*hurried=*/true})
        .IgnoreError();
  }
}

bool Temporaries::NoteTooLarge(const absl::Status& status) {
  if (!IsTooLarge(status)) return false;
  // The SDK's own refusals have no request id, and are always about the message.
  if (!RequestIdOf(status).empty()) refusal_ = status;
  return true;
}

absl::Status Temporaries::Explained(const absl::Status& failure) const {
  const std::string cause = ReasonOf(failure);
  const bool lacks_names = cause == reason::kRoleTooLow.name ||
                           cause == reason::kNameNotAllowed.name ||
                           cause == reason::kStoreFull.name;
  if (refusal_.ok() || !lacks_names) return failure;
  return Suffixed(refusal_,
                  absl::StrCat("; temporary names could not be tried: ", failure.message()));
}

absl::StatusOr<std::string> Temporaries::NewName() {
  if (!prefix_) {
    // The caller's access may have changed since it connected.
    ASSIGN_OR_RETURN(const ServerInfo server, session_.Info(deadline_));
    const absl::StatusOr<std::string> prefix = PrefixFor(server.access);
    RETURN_IF_ERROR(refusal_.ok() ? Prefixed(kNeed, prefix.status()) : Explained(prefix.status()));
    prefix_ = *prefix;
  }
  std::random_device random;
  std::string name = absl::StrCat(*prefix_, kTemporaryMark);
  for (size_t digits = 0; digits < kTemporaryDigits; digits += 8) {
    absl::StrAppend(&name, absl::Hex(random(), absl::kZeroPad8));
  }
  return names_.emplace_back(std::move(name));
}

absl::Status Temporaries::Put(Source& source) {
  const auto* array = std::get_if<Array>(&source);
  if (array == nullptr) return absl::OkStatus();
  Reference copy;
  ASSIGN_OR_RETURN(copy.name, NewName());
  const absl::StatusOr<StoredVersion> stored =
      PutMatrix(session_, copy.name, *array, {.timeout = deadline_ - absl::Now()});
  RETURN_IF_ERROR(Explained(stored.status()));
  copy.version = stored->version;
  source = std::move(copy);
  return absl::OkStatus();
}

absl::StatusOr<Result> Temporaries::Get(const Reference& reference, const Conversion& conversion) {
  return GetMatrix(session_, reference,
                   {.conversion = conversion, .timeout = deadline_ - absl::Now()});
}

}  // namespace sparsewire
