// The fixture of tests that run the command-line program, on files of their own.
#pragma once

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/io/array_file.h"
#include "tests/e2e/server.h"
#include "tests/support/status_matchers.h"

namespace sparsewire {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

class CliTest : public ServerTest {
 protected:
  static Outcome Run(const Words& words) {
    return Process("sparsewire", words, {"SPARSEWIRE_SERVER=" + server().address()}).Wait();
  }

  static Json Report(Words words) {
    words.emplace_back("--json");
    const Outcome outcome = Run(words);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_EQ(outcome.err, "") << "progress is for terminals";
    return Json::parse(outcome.out);
  }

  static void ExpectFailure(const Words& words, const std::string& cause) {
    const Outcome outcome = Run(words);
    EXPECT_EQ(outcome.exit_code, 1) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << "one line: " << outcome.err;
  }

  std::string Path(const std::string& name) const { return directory_.path() / name; }

  std::string Save(const std::string& name, const Array& array) const {
    EXPECT_OK(WriteArray(Path(name), array));
    return Path(name);
  }

  std::string SaveText(const std::string& name, const std::string& text) const {
    std::ofstream(Path(name)) << text;
    return Path(name);
  }

  ScratchDirectory directory_;
};

}  // namespace sparsewire
