#include "Support/Files.h"

#include <sys/stat.h>

#include "Sandbox.h"

namespace streamexecutor::detail {
namespace {

using namespace std::string_literals;
using test::failsWith;
using test::valueOf;
using Files = test::Sandbox;

TEST_F(Files, EveryByteIsKept) {
  for (std::size_t Size : {0, 1, 16384, 100003}) {
    std::string Bytes;
    for (std::size_t I = 0; I < Size; ++I)
      Bytes += static_cast<char>(I % 251);
    std::string Path = write("data", Bytes);
    EXPECT_TRUE(valueOf(readFile(Path)) == Bytes) << Size;
    EXPECT_TRUE(valueOf(readSourceFile(Path)) == Bytes) << Size;
  }
}

TEST_F(Files, AFileThatReportsNoSizeIsReadWhole) {
  EXPECT_THAT(valueOf(readFile("/proc/self/status")),
              testing::HasSubstr("Threads:"));
}

TEST_F(Files, ErrorsNameTheFileAndTheCause) {
  EXPECT_THAT(readFile(place("absent.ptx")),
              failsWith(absl::StatusCode::kNotFound, "absent.ptx", "No such"));
  EXPECT_THAT(readFile(place("kernels/")), failsWith("kernels", "a folder"));
  EXPECT_THAT(readFile(write("a", "text") + "\0b"s), failsWith("null"));
}

TEST_F(Files, APipeIsRefusedWithoutWaiting) {
  ASSERT_EQ(mkfifo(place("pipe").c_str(), 0600), 0);
  EXPECT_THAT(readFile(place("pipe")), failsWith("not a regular file"));
}

TEST_F(Files, SourceTextBecomesUTF8WithoutAMark) {
  // "k", a euro sign, U+1F600 and a Windows line end.
  const std::string Text = "k\xE2\x82\xAC\xF0\x9F\x98\x80\r\n";
  for (const std::string &Saved :
       {"\xEF\xBB\xBF" + Text, "\xFF\xFEk\0\xAC\x20\x3D\xD8\0\xDE\r\0\n\0"s,
        "\xFE\xFF\0k\x20\xAC\xD8\x3D\xDE\0\0\r\0\n"s}) {
    std::string Path = write("kernel.cl", Saved);
    EXPECT_EQ(valueOf(readSourceFile(Path)), Text);
    EXPECT_EQ(valueOf(readFile(Path)), Saved);
  }
  EXPECT_EQ(valueOf(readSourceFile(write("empty.cl", "\xFF\xFE"))), "");
}

TEST_F(Files, BrokenUTF16IsAnError) {
  for (const std::string &Saved : {"\xFF\xFEk\0x"s, "\xFF\xFEk\0\x3D\xD8k\0"s})
    EXPECT_THAT(readSourceFile(write("kernel.cl", Saved)),
                failsWith("kernel.cl", "UTF-16", "byte 4"));
}

TEST_F(Files, UTF32IsNotMistakenForUTF16) {
  EXPECT_THAT(readSourceFile(write("kernel.cl", "\xFF\xFE\0\0k\0\0\0"s)),
              failsWith("kernel.cl", "UTF-32", "UTF-8"));
}

} // namespace
} // namespace streamexecutor::detail
