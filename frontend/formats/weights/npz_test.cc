#include "proa/frontend/formats/weights/npz.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

namespace fs = std::filesystem;
using ::proa::phi::DType;
using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::proa::phi::Shape;
using ::proa::phi::Tensor;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using Arrays = std::vector<std::pair<std::string, Tensor>>;

// From npz_fixtures.py.
fs::path Fixture(const std::string& name) {
  return "frontend/formats/weights/npz_fixtures/" + name + ".npz";
}

std::string BytesOf(const std::string& name) {
  std::ifstream file(Fixture(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Arrays Saved() {
  return {{"x", phi::Iota({2, 3})},
          {"层/ids", phi::Iota({3, 2}, DType::kInt64)},
          {"scalar", phi::Bool({1}, Shape{})},
          {"none", phi::Iota({0, 2}, DType::kInt32)}};
}

TEST(Npz, ReadsWhatSavezWrites) {
  EXPECT_EQ(Ok(ReadNpz(Fixture("stored"))), Saved());
  EXPECT_EQ(Ok(ReadNpz(Fixture("empty"))), Arrays());
}

TEST(Npz, ReadsWhatSavezCompressedWrites) {
  Arrays arrays = Ok(ReadNpz(Fixture("compressed")));
  ASSERT_EQ(arrays.size(), 5);
  const auto [name, zeros] = arrays.back();
  EXPECT_EQ(name, "arr_0");
  EXPECT_EQ(std::count(zeros.raw(), zeros.raw() + zeros.bytes(), std::byte{0}), 1 << 24);
  arrays.pop_back();
  EXPECT_EQ(arrays, Saved());
}

TEST(Npz, ReadsZip64) {
  ASSERT_THAT(BytesOf("zip64"), HasSubstr("PK\x06\x06"));
  EXPECT_EQ(Ok(ReadNpz(Fixture("zip64"))), Saved());
}

TEST(Npz, NamesTheFileAndTheMember) {
  for (const auto& [name, message] : std::vector<std::pair<std::string, std::string>>{
           {"bzip2", "'x.npy': expected it stored or deflated, but it has zip method 12"},
           {"huge_shape", "'x.npy': the file is truncated: 1099511627776 bytes are needed"},
           {"overlapping", "'y.npy': claims 1128 bytes of the file"},
           {"pickled", "'x.npy': NumPy's type '|O' has no Paddle dtype: it holds pickled"},
           {"text", "'notes\\n.txt': expected a .npy array, but the file is text"},
           {"twice", "'x.npy': an earlier array has the same name"}}) {
    EXPECT_THAT(ErrorOf(ReadNpz(Fixture(name))),
                StartsWith(Fixture(name).string() + ": member " + message));
  }
  EXPECT_THAT(ErrorOf(ReadNpz(Fixture("huge_size"))), HasSubstr("cannot unpack to 1099511627776"));
}

TEST(Npz, SaysWhatElseTheFileIs) {
  const fs::path folder = TestFolder();
  const fs::path path = folder / "x.npz";
  EXPECT_THAT(ErrorOf(ReadNpz(path)), HasSubstr("x.npz: cannot open"));
  EXPECT_THAT(ErrorOf(ReadNpz(folder)), HasSubstr("is a folder"));
  EXPECT_THAT(ErrorOf(ReadNpz(Save(path, ""))), HasSubstr("the file is empty"));
  EXPECT_THAT(ErrorOf(ReadNpz(Save(path, "\x93NUMPY"))),
              HasSubstr("x.npz: expected an .npz (zip) archive, but the file is a .npy array"));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(ErrorOf(ReadNpz(folder / "pipe")), HasSubstr("must be a regular file"));
}

TEST(Npz, ChecksTheCrc) {
  std::string bytes = BytesOf("stored");
  bytes[bytes.find(" \n") + 2] ^= 1;  // The first element, after the header's padding.
  EXPECT_THAT(ErrorOf(ReadNpz(Save(TestFolder() / "x.npz", bytes))),
              HasSubstr("x.npz: member 'x.npy': is damaged: its CRC does not match"));
}

TEST(Npz, RejectsEveryPrefix) {
  const fs::path path = TestFolder() / "x.npz";
  const std::string bytes = BytesOf("zip64");
  for (size_t size = 4; size < bytes.size(); ++size) {
    ASSERT_THAT(ErrorOf(ReadNpz(Save(path, bytes.substr(0, size)))),
                HasSubstr("x.npz: the file is truncated"))
        << size;
  }
}

// No checksum covers the names, so only the tensors are compared.
TEST(Npz, DamageNeverChangesATensor) {
  const fs::path path = TestFolder() / "x.npz";
  const Arrays saved = Saved();
  for (const std::string& bytes : {BytesOf("stored"), BytesOf("zip64")}) {
    size_t errors = 0;
    for (size_t at = 0; at < bytes.size(); ++at) {
      for (const char value : {'\0', '\x10', '\xff'}) {
        std::string damaged = bytes;
        damaged[at] = value;
        const absl::StatusOr<Arrays> arrays = ReadNpz(Save(path, damaged));
        errors += !arrays.ok();
        if (!arrays.ok()) continue;
        ASSERT_EQ(arrays->size(), saved.size()) << at;
        for (size_t i = 0; i < saved.size(); ++i) {
          ASSERT_EQ((*arrays)[i].second, saved[i].second) << at;
        }
      }
    }
    EXPECT_GT(errors, bytes.size());
  }
}

}  // namespace
}  // namespace proa::formats
