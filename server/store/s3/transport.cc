#include "server/store/s3/transport.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/store/sha256.h"

namespace sparsewire::s3 {
namespace {

using Clock = std::chrono::steady_clock;
using Headers = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;

constexpr size_t kMostIdleConnections = 256;
constexpr absl::Duration kPatienceWithLengthy = absl::Minutes(1);

template <typename T>
T* Allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

std::string Escaped(const std::string& text) {
  char* escaped = Allocated(curl_easy_escape(nullptr, text.c_str(), 0));
  return std::unique_ptr<char, void (*)(void*)>(escaped, curl_free).get();
}

// In the canonical form of a signature, which libcurl 7.88 does not make itself.
std::string UrlOf(const Settings& settings, const Request& request) {
  std::string url = absl::StrCat(settings.bucket_url, "/",
                                 absl::StrReplaceAll(Escaped(request.key), {{"%2F", "/"}}));
  const char* separator = "?";
  for (const auto& [name, value] : request.query) {
    absl::StrAppend(&url, std::exchange(separator, "&"), name, "=", Escaped(value));
  }
  return url;
}

Headers HeadersOf(const Settings& settings, const Request& request) {
  // With the hash, the service refuses a body that was damaged on its way.
  Headers headers(Allocated(curl_slist_append(
                      nullptr, ("x-amz-content-sha256: " + Sha256(request.body)).c_str())),
                  curl_slist_free_all);
  const auto add = [&](const std::string& header) {
    Allocated(curl_slist_append(headers.get(), header.c_str()));
  };
  if (request.method == "PUT" || request.method == "POST") {
    add("Content-Type: application/octet-stream");
  }
  if (!request.condition.empty()) add(request.condition);
  if (!settings.session_token.empty()) add("x-amz-security-token: " + settings.session_token);
  return headers;
}

void SetConnectionOptions(CURL* curl, const Settings& settings) {
  curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, ("aws:amz:" + settings.region + ":s3").c_str());
  curl_easy_setopt(curl, CURLOPT_USERNAME, settings.access_key.c_str());
  curl_easy_setopt(curl, CURLOPT_PASSWORD, settings.secret_key.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  // Or else giving up would wait for a look-up that hangs.
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
  if (settings.loopback) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (!settings.ca_bundle.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings.ca_bundle.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
}

// One request on its way, and what libcurl's callbacks share.
class Transfer {
 public:
  Transfer(CURL* curl, const Settings& settings, const Request& request)
      : curl_(curl),
        patience_(request.lengthy ? kPatienceWithLengthy : settings.patience),
        headers_(HeadersOf(settings, request)),
        unsent_(request.body) {
    curl_easy_reset(curl);
    SetConnectionOptions(curl, settings);
    curl_easy_setopt(curl, CURLOPT_URL, UrlOf(settings, request).c_str());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, std::string(request.method).c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error_.data());
    if (request.method == "PUT" || request.method == "POST") {
      // As an "upload", even the smallest body would wait a round trip for "100 Continue".
      curl_easy_setopt(curl, CURLOPT_POST, 1L);
      curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(unsent_.size()));
    }
    SetCallback(CURLOPT_PREREQFUNCTION, CURLOPT_PREREQDATA, Begin);
    SetCallback(CURLOPT_READFUNCTION, CURLOPT_READDATA, Supply);
    SetCallback(CURLOPT_WRITEFUNCTION, CURLOPT_WRITEDATA, Receive);
    SetCallback(CURLOPT_XFERINFOFUNCTION, CURLOPT_XFERINFODATA, Watch);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  }

  Exchange Run() && {
    const CURLcode code = curl_easy_perform(curl_);
    if (out_of_memory_) throw std::bad_alloc();
    if (stalled_) {
      exchange_.failure = "no answer for " + absl::FormatDuration(patience_);
    } else if (code != CURLE_OK) {
      exchange_.failure = error_[0] != '\0' ? error_.data() : curl_easy_strerror(code);
    } else {
      int64_t status = 0;
      curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
      exchange_.status = static_cast<int>(status);
      exchange_.etag = Header("ETag");
      exchange_.bucket_region = Header("x-amz-bucket-region");
      exchange_.body = room_.Slice(0, received_);
    }
    // The handle outlives all that it has been pointed at.
    curl_easy_reset(curl_);
    return std::move(exchange_);
  }

 private:
  void SetCallback(CURLoption function_option, CURLoption data_option, auto* function) {
    curl_easy_setopt(curl_, function_option, function);
    curl_easy_setopt(curl_, data_option, this);
  }

  std::string Header(const char* name) const {
    curl_header* header = nullptr;
    const bool found = curl_easy_header(curl_, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    return found ? header->value : "";
  }

  static int Begin(void* self, char*, char*, int, int) {
    ++static_cast<Transfer*>(self)->exchange_.sends;
    return CURL_PREREQFUNC_OK;
  }

  static size_t Supply(char* into, size_t, size_t most, void* self) {
    absl::Cord& unsent = static_cast<Transfer*>(self)->unsent_;
    if (unsent.empty()) return 0;
    const size_t count = (*unsent.chunk_begin()).copy(into, most);
    unsent.RemovePrefix(count);
    return count;
  }

  static size_t Receive(char* bytes, size_t, size_t count, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.Append({bytes, count});
      return count;
    } catch (const std::bad_alloc&) {
      transfer.out_of_memory_ = true;
      return CURL_WRITEFUNC_ERROR;
    }
  }

  // An object states its length, and so is never moved. A listing may come in chunks.
  void Append(absl::string_view bytes) {
    const int64_t needed = received_ + std::ssize(bytes);
    if (needed > room_.size()) {
      curl_off_t stated = -1;
      curl_easy_getinfo(curl_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &stated);
      const Buffer larger = Buffer::Allocate(stated >= needed ? stated : 2 * needed);
      std::copy_n(room_.data(), received_, larger.data());
      room_ = larger;
    }
    std::ranges::copy(bytes, room_.As<char>().begin() + received_);
    received_ = needed;
  }

  // libcurl calls this at least once a second. Its own limit on low speed averages over five more.
  static int Watch(void* self, curl_off_t, curl_off_t down, curl_off_t, curl_off_t up) {
    auto& transfer = *static_cast<Transfer*>(self);
    const Clock::time_point now = Clock::now();
    if (std::exchange(transfer.moved_, down + up) != down + up) transfer.last_moved_ = now;
    transfer.stalled_ |= absl::FromChrono(now - transfer.last_moved_) >= transfer.patience_;
    return transfer.stalled_ ? 1 : 0;
  }

  CURL* const curl_;
  const absl::Duration patience_;
  const Headers headers_;
  absl::Cord unsent_;
  Buffer room_;
  int64_t received_ = 0;
  int64_t moved_ = 0;
  Clock::time_point last_moved_ = Clock::now();
  bool stalled_ = false;
  bool out_of_memory_ = false;
  std::array<char, CURL_ERROR_SIZE> error_ = {};
  Exchange exchange_;
};

}  // namespace

Transport::Transport(Settings settings) : settings_(std::move(settings)) {
  static std::once_flag once;
  std::call_once(once, curl_global_init, CURL_GLOBAL_DEFAULT);
}

Exchange Transport::Send(const Request& request) {
  Handle handle = Take();
  Exchange exchange = Transfer(handle.get(), settings_, request).Run();
  if (exchange.failure.empty()) {
    Keep(std::move(handle));
  } else {
    // What broke one connection has probably broken the rest, and each would cost an attempt.
    DropIdle();
  }
  return exchange;
}

Transport::Handle Transport::Take() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return {Allocated(curl_easy_init()), curl_easy_cleanup};
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

void Transport::Keep(Handle handle) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMostIdleConnections) idle_.push_back(std::move(handle));
}

void Transport::DropIdle() {
  std::vector<Handle> dropped;  // Closed outside the lock.
  const std::lock_guard lock(mutex_);
  dropped.swap(idle_);
}

}  // namespace sparsewire::s3
