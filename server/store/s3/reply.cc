#include "server/store/s3/reply.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/error.h"

namespace sparsewire::s3 {
namespace {

bool IsFull(const Reply& reply) {
  return reply.status == 507 || absl::EndsWith(reply.code, "QuotaExceeded");
}

std::string Remedy(const Reply& reply, const Settings& settings) {
  const std::string region =
      reply.bucket_region.empty() ? reply.root().child_value("Region") : reply.bucket_region;
  if (!region.empty() && region != settings.region) {
    return absl::StrCat("; set --s3-region to ", Quoted(region));
  }
  if (reply.status / 100 == 3) return "; no redirect is followed, so check --s3-endpoint";
  if (reply.code.empty() && reply.status < 500) return "; check that --s3-endpoint serves S3";
  for (const auto& [code, remedy] : {std::pair("NoSuchBucket", "; make the bucket first"),
                                     {"InvalidAccessKeyId", "; check AWS_ACCESS_KEY_ID"},
                                     {"SignatureDoesNotMatch", "; check AWS_SECRET_ACCESS_KEY"},
                                     {"InvalidToken", "; check AWS_SESSION_TOKEN"},
                                     {"InvalidTokenId", "; check AWS_SESSION_TOKEN"},
                                     {"ExpiredToken", "; restart the server with new keys"},
                                     {"AuthorizationHeaderMalformed", "; check --s3-region"},
                                     {"RequestTimeTooSkewed", "; set this machine's clock"}}) {
    if (reply.code == code) return remedy;
  }
  return "";
}

std::string Cause(const Reply& reply, const Settings& settings) {
  if (!reply.failure.empty()) return reply.failure;
  std::string cause = absl::StrCat("HTTP ", reply.status);
  if (!reply.code.empty()) {
    // A service may repeat a header that it did not like.
    const std::string said =
        absl::StrReplaceAll(absl::StrCat(reply.code, ": ", reply.root().child_value("Message")),
                            {{settings.secret_key, "..."}, {settings.session_token, "..."}});
    absl::StrAppend(&cause, " ", Quoted(said));
  }
  return cause + Remedy(reply, settings);
}

}  // namespace

Reply::Reply(Exchange exchange, const Request& request, const Settings& settings)
    : Exchange(std::move(exchange)) {
  const bool success = status / 100 == 2;
  if (success && request.document.empty()) return;
  const bool parsed = xml.load_buffer(body.data(), body.size());
  // The completion of an upload sends its 200 before it knows, and may then report an error. And
  // a broken listing must never pass for an empty one.
  if (success && parsed && root().name() == request.document) return;
  if (absl::string_view(root().name()) == "Error") code = root().child_value("Code");
  error = Error(IsFull(*this) ? reason::kStoreFull : reason::kStoreFailure, "S3 at ",
                settings.bucket_url, ": ", Cause(*this, settings));
}

bool Reply::unserved() const {
  if (error.ok() || IsFull(*this)) return false;
  return !failure.empty() || status / 100 == 2 || status == 429 || (status >= 500 && status != 501);
}

bool Reply::transient() const {
  return unserved() || status == 408 || code == "RequestTimeout" ||
         code == "ConditionalRequestConflict" || code == "OperationAborted";
}

bool Reply::in_doubt() const {
  const bool turned_away = status == 429 || code == "SlowDown";
  return sends > 1 || (sends == 1 && unserved() && !turned_away);
}

}  // namespace sparsewire::s3
