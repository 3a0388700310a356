#include "proa/frontend/formats/weights/npy.h"

#include <sys/stat.h>

#include <fstream>
#include <iterator>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proa/frontend/formats/testing.h"
#include "proa/phi/testing/tensors.h"

namespace proa::formats {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;
using ::proa::phi::DType;
using ::proa::phi::ErrorOf;
using ::proa::phi::Ok;
using ::proa::phi::Shape;
using ::proa::phi::Tensor;
using ::testing::HasSubstr;

std::string Npy(std::string_view type, std::string_view shape, std::string_view data,
                std::string_view fortran = "False", char version = 1) {
  const std::string header = absl::StrCat("{'descr': '", type, "', 'fortran_order': ", fortran,
                                          ", 'shape': ", shape, ", }\n");
  std::string prefix = "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size());
  prefix.append(version == 1 ? 1 : 3, '\0');
  return absl::StrCat(prefix, header, data);
}

absl::StatusOr<Tensor> Read(std::string_view bytes) {
  return ReadNpy(Save(TestFolder() / "x.npy", bytes));
}

TEST(Npy, RoundTripsEveryDType) {
  const fs::path path = TestFolder() / "x.npy";
  for (int dtype = 0; dtype < static_cast<int>(DType::kUndefined); ++dtype) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{2, 3, 4}}) {
      const Tensor tensor = phi::Iota(shape, static_cast<DType>(dtype));
      Ok(WriteNpy(path, tensor));
      EXPECT_EQ(Ok(ReadNpy(path)), tensor);
    }
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST(Npy, WritesNumPysHeader) {
  const fs::path path = TestFolder() / "x.npy";
  Ok(WriteNpy(path, phi::I32({7})));
  std::ifstream file(path, std::ios::binary);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}),
            "\x93NUMPY\x01\0v\0{'descr': '<i4', 'fortran_order': False, 'shape': (1,), }"s +
                std::string(60, ' ') + "\n\x07\0\0\0"s);
}

TEST(Npy, ReadsEachVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(Ok(Read(Npy(">i4", "(2L,)", "\0\0\1\2\xff\xff\xff\xfe"s, "False", version))),
              phi::I32({258, -2}));
  }
  const Tensor complex = Ok(Read(Npy(">c8", "()", "\x3f\x80\0\0\xc0\0\0\0"s)));
  EXPECT_EQ(*complex.data<std::complex<float>>(), std::complex<float>(1, -2));
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_EQ(Ok(Read(Npy("|u1", "(2, 3, 2)", "\0\6\2\x08\4\x0a\1\7\3\x09\5\x0b"s, "True"))),
            phi::Iota({2, 3, 2}, DType::kUint8));
}

TEST(Npy, MakesBoolsZeroOrOne) {
  EXPECT_EQ(Ok(Read(Npy("|b1", "(3,)", "\0\2\xff"s))), phi::Bool({0, 1, 1}));
}

TEST(Npy, GoesThroughAPipe) {
  const fs::path pipe = TestFolder() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const Tensor tensor = phi::Random({300, 500}, 1);
  const std::jthread writer([&] { EXPECT_EQ(ErrorOf(WriteNpy(pipe, tensor)), "no error"); });
  EXPECT_EQ(Ok(ReadNpy(pipe)), tensor);
}

TEST(Npy, SaysWhatIsWrong) {
  EXPECT_THAT(ErrorOf(Read("PK\3\4....")),
              HasSubstr("x.npy: expected a .npy array, but the file is a zip"));
  EXPECT_THAT(ErrorOf(Read(Npy("|O", "()", ""))), HasSubstr("type '|O' has no Paddle dtype"));
  EXPECT_THAT(ErrorOf(Read(Npy("<f4", "(-1,)", ""))), HasSubstr("negative dim"));
  EXPECT_THAT(ErrorOf(Read(Npy("<f4", "(99999999999999999999,)", ""))), HasSubstr("64-bit"));
  EXPECT_THAT(ErrorOf(Read(Npy("<f4", "(1000000000000,)", "ab"))),
              HasSubstr("truncated: 4000000000000 bytes are needed, but 2 are left"));
  EXPECT_THAT(ErrorOf(Read(Npy("|u1", "(1,)", "abc"))), HasSubstr("2 bytes follow the array"));
  EXPECT_THAT(ErrorOf(Read(Npy("|u1", "7", ""))), HasSubstr("expected a plain 'shape'"));
  EXPECT_THAT(ErrorOf(Read(Npy("|u1", "()", "a", "False", 4))), HasSubstr("but it is 4"));
  EXPECT_THAT(ErrorOf(ReadNpy(TestFolder())), HasSubstr("is a folder"));
  EXPECT_THAT(ErrorOf(WriteNpy(TestFolder() / "a/x.npy", phi::I32({1}))),
              HasSubstr("a/x.npy: cannot write"));
}

TEST(Npy, RefusesEveryPrefix) {
  const std::string whole = Npy("<i2", "(2,)", "abcd");
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(Read(whole.substr(0, size)).ok());
}

}  // namespace
}  // namespace proa::formats
