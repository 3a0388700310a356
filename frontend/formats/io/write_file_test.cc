#include "proa/frontend/formats/io/write_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;
using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::testing::HasSubstr;

std::string Contents(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

int64_t FileCount(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

int NumberOf(const absl::Status& status) {
  return WriteFailureOf(status).value_or(WriteFailure()).number;
}

std::unique_ptr<Draft> DraftOf(const fs::path& path, std::string_view text, Draft::Naming naming) {
  std::unique_ptr<Draft> draft = Ok(Draft::Open(path, naming));
  Ok(draft->Write({text}));
  return draft;
}

void Publish(Draft& draft) {
  Ok(draft.Finish());
  Ok(draft.Commit());
}

TEST(Draft, IsSeenOnlyOnceCommitted) {
  const fs::path folder = TestFolder();
  for (const auto naming : {Draft::Naming::kOnlyIfNeeded, Draft::Naming::kAlways}) {
    const fs::path path = Save(folder / "file", "old");
    const std::unique_ptr<Draft> first = DraftOf(path, "first", naming);
    const std::unique_ptr<Draft> second = DraftOf(path, "second", naming);
    Ok(DraftOf(path, "dropped", naming)->Finish());
    EXPECT_EQ(Contents(path), "old");
    Publish(*second);
    EXPECT_EQ(Contents(path), "second");
    Publish(*first);
    EXPECT_EQ(Contents(path), "first");
    EXPECT_EQ(FileCount(folder), 1);
  }
}

TEST(Draft, OfAKilledProcessIsRemovedByTheNextSave) {
  const fs::path folder = TestFolder();
  const fs::path path = Save(folder / "file", "old");
  for (int round = 0; round < 3; ++round) {
    if (fork() == 0) {
      const std::unique_ptr<Draft> draft = DraftOf(path, "half", Draft::Naming::kAlways);
      raise(SIGKILL);
    }
    wait(nullptr);
    EXPECT_EQ(FileCount(folder), 2);
  }
  EXPECT_EQ(Contents(path), "old");
  Ok(WriteFile(path, {"new"}));
  EXPECT_EQ(FileCount(folder), 1);
}

TEST(WriteFile, KeepsTheModeAndFollowsLinks) {
  const fs::path folder = TestFolder();
  const fs::path path = folder / std::string(255, 'n');
  fs::create_symlink(path.filename(), folder / "inner");
  fs::create_symlink("inner", folder / "outer");
  Ok(WriteFile(folder / "outer", {"old"}));
  fs::permissions(path, fs::perms{0640});
  Ok(WriteFile(folder / "outer", {"ne", "", "w"}));
  EXPECT_EQ(Contents(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  EXPECT_TRUE(fs::is_symlink(folder / "outer"));
}

TEST(WriteFile, WritesIntoAnOpenDescriptorsFile) {
  const int file = open(Save(TestFolder() / "log", "").c_str(), O_RDONLY);
  Ok(WriteFile(absl::StrCat("/dev/fd/", file), {"new"}));
  std::array<char, 8> text{};
  EXPECT_EQ(read(file, text.data(), text.size()), 3);
  close(file);
}

TEST(WriteFiles, ReplacesNoneIfOneFails) {
  const fs::path folder = TestFolder();
  const std::vector<std::string_view> text = {"new"};
  const absl::Status status =
      WriteFiles({{Save(folder / "first", "old"), text}, {folder / "absent/second", text}});
  EXPECT_THAT(ErrorOf(status), HasSubstr("absent/second: cannot write"));
  EXPECT_EQ(NumberOf(status), ENOENT);
  EXPECT_EQ(NumberOf(WriteFiles({{folder / "first", text}, {folder, text}})), EISDIR);
  EXPECT_EQ(Contents(folder / "first"), "old");
  EXPECT_EQ(FileCount(folder), 1);
}

}  // namespace
}  // namespace proa::formats
