#include "client/cpp/temporaries.h"

#include <random>
#include <utility>

#include "client/cpp/transfer.h"

namespace sparsewire {
namespace {

// The call may have ended by running out of time, so the deletions have their own. It is short, as
// the caller waits, and the server collects what is left.
constexpr absl::Duration kTimeToDelete = absl::Seconds(5);

absl::StatusOr<std::string> PrefixFor(const AccessInfo& access) {
  constexpr absl::string_view kNeed =
      "the call is too large for one message, and so needs temporary names, but ";
  if (access.role == AccessInfo::Role::kRead) {
    return Error(reason::kRoleTooLow, kNeed, Quoted(access.principal), " may only read");
  }
  for (const std::string& prefix : access.prefixes) {
    if (prefix.size() + kTemporaryMark.size() + kTemporaryDigits <= kLongestName) return prefix;
  }
  return Error(reason::kNameNotAllowed, kNeed, "no prefix of ", Quoted(access.principal),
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

absl::StatusOr<std::string> Temporaries::NewName() {
  if (!prefix_) {
    // The caller's access may have changed since it connected.
    ASSIGN_OR_RETURN(const ServerInfo server, session_.Info(deadline_));
    ASSIGN_OR_RETURN(prefix_, PrefixFor(server.access));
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
  ASSIGN_OR_RETURN(const StoredVersion stored,
                   PutMatrix(session_, copy.name, *array, {.timeout = deadline_ - absl::Now()}));
  copy.version = stored.version;
  source = std::move(copy);
  return absl::OkStatus();
}

absl::StatusOr<Result> Temporaries::Get(const Reference& reference, const Conversion& conversion) {
  return GetMatrix(session_, reference,
                   {.conversion = conversion, .timeout = deadline_ - absl::Now()});
}

}  // namespace sparsewire
