#include "tests/support/minio.h"

#include <csignal>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "server/store/s3/client.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

Minio::Minio(std::vector<std::string> settings) : settings_(std::move(settings)) {
  settings_.insert(settings_.end(),
                   {absl::StrCat("MINIO_ROOT_USER=", kAccessKey),
                    absl::StrCat("MINIO_ROOT_PASSWORD=", kSecretKey), "MINIO_UPDATE=off",
                    "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off"});
  Restart();
}

std::string Minio::endpoint() const { return absl::StrCat("http://127.0.0.1:", port_); }

std::vector<std::string> Minio::environment() const {
  return {absl::StrCat("AWS_ACCESS_KEY_ID=", kAccessKey),
          absl::StrCat("AWS_SECRET_ACCESS_KEY=", kSecretKey),
          "AWS_SESSION_TOKEN=", "AWS_REGION=us-east-1", "AWS_ENDPOINT_URL_S3=" + endpoint()};
}

s3::Settings Minio::SettingsFor(const std::string& path) const {
  const std::vector<std::string> variables = environment();
  s3::Settings settings = Must(s3::Settings::From({path}, [&](const char* name) -> const char* {
    for (absl::string_view variable : variables) {
      if (absl::ConsumePrefix(&variable, absl::StrCat(name, "="))) return variable.data();
    }
    return nullptr;
  }));
  settings.patience = absl::Minutes(1);
  return settings;
}

void Minio::MakeBucket(const std::string& bucket) const {
  Must(s3::Client(SettingsFor("s3://" + bucket)).Demand({.method = "PUT"}));
}

void Minio::Pause() { process_->Pause(); }

void Minio::Resume() { process_->Signal(SIGCONT); }

void Minio::Stop() { process_.reset(); }

void Minio::Restart() {
  process_.emplace(FindOnPath("minio"),
                   std::vector<std::string>{
                       "server", "--quiet", "--address", absl::StrCat("127.0.0.1:", port_),
                       "--certs-dir", directory_.path() / "certs", directory_.path() / "data"},
                   settings_);
  // It answers 503 until it is ready.
  s3::Transport transport(SettingsFor("s3://any"));
  for (int status = 0; status == 0 || status >= 500; status = transport.Send({}).status) {
    if (process_->ended()) throw std::runtime_error("minio ended: " + process_->Wait().err);
    absl::SleepFor(absl::Milliseconds(20));
  }
}

}  // namespace sparsewire
