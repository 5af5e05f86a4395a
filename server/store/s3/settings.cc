#include "server/store/s3/settings.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/error.h"
#include "core/loopback.h"

namespace sparsewire::s3 {
namespace {

// A value, and the flag or variable that it came from.
struct Given {
  std::string value;
  std::string source;
};

// The first that is not empty. A secret made from a file often ends in a line break.
Given FirstOf(Given given, Settings::Environment environment,
              std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (!given.value.empty()) break;
    given = {
        std::string(absl::StripAsciiWhitespace(absl::NullSafeStringView(environment(variable)))),
        variable};
  }
  return given;
}

bool IsWord(absl::string_view text, absl::string_view punctuation) {
  return !text.empty() && absl::ascii_isalnum(text.front()) &&
         std::ranges::all_of(text, [&](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c);
         });
}

absl::Status KeysInUrl() {
  return Error(reason::kInvalidField,
               "the URL holds a user or a password; give the keys in AWS_ACCESS_KEY_ID and "
               "AWS_SECRET_ACCESS_KEY");
}

absl::StatusOr<std::string> HostOf(const std::string& endpoint) {
  if (absl::StrContains(endpoint, '@')) return KeysInUrl();
  if (endpoint.find_first_of("?#") != std::string::npos) {
    return Error(reason::kInvalidField, "the URL has a query or a fragment");
  }
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  char* host = nullptr;
  if (!(absl::StartsWithIgnoreCase(endpoint, "http://") ||
        absl::StartsWithIgnoreCase(endpoint, "https://")) ||
      curl_url_set(url.get(), CURLUPART_URL, endpoint.c_str(), 0) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return Error(reason::kInvalidField, Quoted(endpoint),
                 " is not http://HOST[:PORT] or https://HOST[:PORT]");
  }
  return std::unique_ptr<char, void (*)(void*)>(host, curl_free).get();
}

struct Place {
  std::string bucket;
  std::string prefix;
};

absl::StatusOr<Place> ParsePlace(absl::string_view path) {
  if (!absl::ConsumePrefix(&path, "s3://")) {
    return Error(reason::kInvalidField, "it must be a directory or s3://BUCKET/PREFIX, but starts ",
                 Quoted(path.substr(0, path.find_first_not_of(":/", path.find(':')))));
  }
  // A secret key may hold a slash, so its "@" may seem to be in the prefix.
  const absl::string_view bucket = path.substr(0, path.find('/'));
  if (!IsWord(bucket, "-._")) {
    if (absl::StrContains(path, '@')) return KeysInUrl();
    return Error(reason::kInvalidField, Quoted(bucket),
                 " is not a bucket's name; a host belongs in --s3-endpoint");
  }
  Place place = {std::string(bucket)};
  for (const absl::string_view part :
       absl::StrSplit(path.substr(bucket.size()), '/', absl::SkipEmpty())) {
    if (part == "." || part == ".." || std::ranges::any_of(part, absl::ascii_iscntrl)) {
      return Error(reason::kInvalidField, "a prefix cannot have ", Quoted(part), " as a part");
    }
    absl::StrAppend(&place.prefix, part, "/");
  }
  return place;
}

std::string UrlOnAws(const std::string& bucket, const std::string& region) {
  const std::string host =
      absl::StrCat("s3.", region, ".amazonaws.com", absl::StartsWith(region, "cn-") ? ".cn" : "");
  // The certificate covers one more label, and old buckets have names that no host may have.
  const bool is_label = IsWord(bucket, "-") && std::ranges::none_of(bucket, absl::ascii_isupper);
  return is_label ? absl::StrCat("https://", bucket, ".", host)
                  : absl::StrCat("https://", host, "/", bucket);
}

absl::Status TakeKeys(Settings::Environment environment, Settings& settings) {
  for (const auto& [variable, key] : {std::pair("AWS_ACCESS_KEY_ID", &settings.access_key),
                                      {"AWS_SECRET_ACCESS_KEY", &settings.secret_key},
                                      {"AWS_SESSION_TOKEN", &settings.session_token}}) {
    *key = FirstOf({}, environment, {variable}).value;
    if (key->empty() && key != &settings.session_token) {
      return Error(reason::kInvalidField, variable,
                   " is not set; a store in S3 takes its keys from the environment only");
    }
    if (std::ranges::any_of(*key, absl::ascii_iscntrl)) {
      return Error(reason::kInvalidField, variable, " holds a line break or a control character");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Settings> Settings::From(const StoreLocation& location, Environment environment) {
  const absl::StatusOr<Place> place = ParsePlace(location.path);
  RETURN_IF_ERROR(Prefixed("--store: ", place.status()));
  const Given region = FirstOf({location.s3_region, "--s3-region"}, environment,
                               {"AWS_REGION", "AWS_DEFAULT_REGION"});
  Settings settings = {.prefix = place->prefix,
                       .region = region.value.empty() ? "us-east-1" : region.value,
                       .ca_bundle = FirstOf({}, environment, {"AWS_CA_BUNDLE"}).value};
  RETURN_IF_ERROR(Prefixed(region.source + ": ", CheckRegion(settings.region)));

  const Given endpoint = FirstOf({location.s3_endpoint, "--s3-endpoint"}, environment,
                                 {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (endpoint.value.empty()) {
    settings.bucket_url = UrlOnAws(place->bucket, settings.region);
  } else {
    const absl::StatusOr<std::string> host = HostOf(endpoint.value);
    RETURN_IF_ERROR(Prefixed(endpoint.source + ": ", host.status()));
    settings.loopback = IsLoopback(*host + ":0");
    settings.bucket_url = absl::StrCat(
        endpoint.value.substr(0, endpoint.value.find_last_not_of('/') + 1), "/", place->bucket);
  }
  RETURN_IF_ERROR(TakeKeys(environment, settings));
  return settings;
}

absl::Status CheckEndpoint(const std::string& endpoint) { return HostOf(endpoint).status(); }

absl::Status CheckRegion(const std::string& region) {
  if (IsWord(region, "-_")) return absl::OkStatus();
  return Error(reason::kInvalidField, Quoted(region), " is not a region, such as us-east-1");
}

}  // namespace sparsewire::s3
