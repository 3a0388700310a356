// The `proa` program. See docs/command-line.md.

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <new>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "proa/tools/proa/command_line.h"
#include "proa/tools/proa/report.h"

namespace {

// `bazel run` starts a program among its runfiles, where the user's relative paths mean nothing.
// The variable alone is no proof: it is inherited by whatever such a program starts.
void ReturnToUsersFolder() {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr &&
      absl::StrContains(std::filesystem::current_path().string(), "/proa.runfiles/")) {
    std::filesystem::current_path(folder);
  }
}

int Fail(std::string_view message) {
  std::cerr << "proa: " << proa::cli::Printable(message) << "\n";
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  // So that a closed pipe or a limit on file size fails the write, and does not kill.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    ReturnToUsersFolder();
    const absl::Status status = proa::cli::Dispatch(argc, argv);
    if (!status.ok()) return Fail(status.message());
    if (std::cout.flush()) return 0;
    // A reader such as `head` has left on purpose.
    return errno == EPIPE ? 1 : Fail("cannot write to standard output");
  } catch (const std::bad_alloc&) {
    return Fail("out of memory");
  } catch (const std::exception& error) {
    return Fail(error.what());
  }
}
