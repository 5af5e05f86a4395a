#include "tests/e2e/process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace sparsewire {
namespace {

int Checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

std::string PathOf(const std::string& program) {
  const char* chosen = std::getenv("SPARSEWIRE_BIN_DIR");
  return std::filesystem::path(chosen != nullptr ? chosen : SPARSEWIRE_BUILT_BIN_DIR) / program;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::string ReadUntil(int end, std::FILE* file) {
  std::string text;
  for (int c = std::getc(file); c != end && c != EOF; c = std::getc(file)) {
    text.push_back(static_cast<char>(c));
  }
  return text;
}

}  // namespace

Process::Process(const std::string& program, std::vector<std::string> arguments,
                 std::vector<std::string> environment) {
  arguments.insert(arguments.begin(), PathOf(program));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    // The shell's own settings could send the program to a server that is not the test's.
    const bool is_setting = absl::StartsWith(*entry, "SPARSEWIRE_") &&
                            !absl::StartsWith(*entry, "SPARSEWIRE_TEST_") &&
                            !absl::StartsWith(*entry, "SPARSEWIRE_BIN_DIR=");
    if (!is_setting) environment.emplace_back(*entry);
  }
  const std::vector<char*> argv = NullTerminated(arguments);
  const std::vector<char*> envp = NullTerminated(environment);
  Checked(access(argv[0], X_OK), arguments[0]);

  // Standard error goes to a file, where a long log cannot hold the program up.
  const int err = Checked(
      open((directory_.path() / "err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "open");
  std::array<int, 2> out = {};
  Checked(pipe2(out.data(), O_CLOEXEC), "pipe");
  pid_ = Checked(fork(), "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(out[1], STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  close(out[1]);
  close(err);
  out_ = fdopen(out[0], "r");
}

Process::~Process() {
  if (running()) Stop(SIGKILL);
  std::fclose(out_);
}

std::string Process::ReadLine() { return ReadUntil('\n', out_); }

Outcome Process::Wait() {
  Outcome outcome = {.out = ReadUntil(EOF, out_)};
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  std::ifstream err(directory_.path() / "err");
  outcome.err.assign(std::istreambuf_iterator<char>(err), {});
  return outcome;
}

Outcome Process::Stop(int signal) {
  Signal(signal);
  return Wait();
}

void Process::Signal(int signal) const {
  if (!running()) std::abort();  // A process id of 0 would signal the whole group.
  kill(pid_, signal);
}

void Process::Pause() const {
  Signal(SIGSTOP);
  siginfo_t info = {};
  Checked(waitid(P_PID, pid_, &info, WSTOPPED | WEXITED | WNOWAIT), "waitid");
}

bool Process::ended() const {
  siginfo_t info = {};
  return !running() || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
         info.si_pid != 0;
}

std::string FindOnPath(const std::string& program) {
  for (const absl::string_view directory :
       absl::StrSplit(absl::NullSafeStringView(std::getenv("PATH")), ':', absl::SkipEmpty())) {
    const std::filesystem::path path = std::filesystem::absolute(std::string(directory)) / program;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

int FreePort() {
  const int probe = Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  Checked(bind(probe, reinterpret_cast<sockaddr*>(&address), size), "bind");
  Checked(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  close(probe);
  return ntohs(address.sin_port);
}

}  // namespace sparsewire
