// What a test can tell about a running server from outside.
#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <cstdint>
#include <string>

#include "tests/e2e/server.h"

namespace sparsewire {

// Waits until a series of /metrics has this value.
testing::AssertionResult Reaches(const Server& server, const std::string& series, double value);

// Waits until no call holds anything.
testing::AssertionResult ComesToRest(const Server& server);

// Of the one program that the test is running.
pid_t ServerProcessId();
int64_t PeakResidentBytes();

}  // namespace sparsewire
