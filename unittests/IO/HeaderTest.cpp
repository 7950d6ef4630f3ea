/// \file
/// The spellings of a .npy header that are read, and those that are refused.

#include <fstream>

#include "IO/NpyHeader.h"
#include "TestSupport.h"
#include "absl/strings/escaping.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *Data,
                                      std::size_t Size);

namespace streamexecutor::test {
namespace {

using detail::NpyHeader;
using namespace std::string_literals;

Expected<NpyHeader> parse(const std::string &Dictionary) {
  return NpyHeader::parse(
      "\x93NUMPY\1\0"s + static_cast<char>(Dictionary.size()) +
      static_cast<char>(Dictionary.size() >> 8) + Dictionary);
}

Expected<NpyHeader> parseWith(const std::string &Type,
                              const std::string &Extents) {
  return parse("{'descr': '" + Type +
               "', 'fortran_order': False, 'shape': " + Extents + "}\n");
}

TEST(NpyHeader, ReadsOtherWritersSpellings) {
  for (
      const std::string &Each : {
          "{'descr': '<f4', 'fortran_order': True, 'shape': (2L, 3L), }  \n"s,
          "{u'descr': u'<f4', u'fortran_order': True, u'shape': (2, 3)}\n"s,
          R"({"shape":(2,3,),"fortran_order":True,"descr":"<f4"})"s,
          " { 'descr' : '=f4' ,\n\t'fortran_order' : True , 'shape' : ( 2 , 3 ) }"s,
          "{'descr': 'float32', 'fortran_order': True, 'shape': [2, 3]}\0\0\n"s,
          "{'descr': 'f', 'fortran_order': True, 'shape': (2, 3)}\r\n"s,
      }) {
    SCOPED_TRACE(Each);
    NpyHeader Header = valueOf(parse(Each));
    EXPECT_EQ(Header.Extents, Shape(2, 3));
    EXPECT_EQ(Header.Type, DType::Float32);
    EXPECT_TRUE(Header.IsFortranOrder);
    EXPECT_FALSE(Header.IsSwapped);
    EXPECT_EQ(Header.DataOffset, 10 + Each.size());
  }
}

TEST(NpyHeader, TellsBooleansFromBytes) {
  EXPECT_EQ(valueOf(parseWith("<b1", "()")).Type, DType::Bool);
  EXPECT_EQ(valueOf(parseWith("?", "()")).Type, DType::Bool);
  EXPECT_EQ(valueOf(parseWith("b", "()")).Type, DType::Int8);
  EXPECT_EQ(valueOf(parseWith("<u1", "()")).Type, DType::UInt8);
  EXPECT_FALSE(valueOf(parseWith(">u1", "()")).IsSwapped);
}

TEST(NpyHeader, RefusesBadShapes) {
  EXPECT_THAT(parseWith("<f4", "(-1,)"), failsWith("negative"));
  EXPECT_THAT(parseWith("<f4", "(4294967296, 4294967296, 0)"),
              failsWith("overflows"));
  EXPECT_THAT(parseWith("<f4", "(99999999999999999999,)"),
              failsWith("99999999999999999999", "too large"));
  for (const char *Each : {"(2.5,)", "(010,)", "(,)", "(2 3)", "(2]", "3"})
    EXPECT_THAT(parseWith("<f4", Each), failsWith("malformed")) << Each;
  std::string Ones;
  for (int I = 0; I < 33; ++I)
    Ones += "1,";
  EXPECT_THAT(parseWith("<f4", "(" + Ones + ")"), failsWith("rank 33"));
}

TEST(NpyHeader, RefusesBadDictionaries) {
  EXPECT_THAT(parseWith("", "()"), failsWith("not a known type"));
  EXPECT_THAT(parseWith("<f3", "()"), failsWith("\"<f3\""));
  EXPECT_THAT(parseWith("<f4", "(), 'shape': ()"), failsWith("repeats"));
  EXPECT_THAT(parseWith("<f4", "(), 'x': 1"), failsWith("unknown key \"x\""));
  EXPECT_THAT(parseWith("<f4", "()} x"), failsWith("padding"));
  EXPECT_THAT(parse("{'descr': '<f4', 'shape': ()}"),
              failsWith("lacks", "fortran_order"));
  EXPECT_THAT(parse("{'fortran_order': 1}"), failsWith("True or False"));
  EXPECT_THAT(parse("{'descr"), failsWith("malformed"));
}

TEST(NpyHeader, RefusesBadPreambles) {
  EXPECT_THAT(NpyHeader::measure("\x93NUMPY\2\0\xff\xff\xff\xff"s),
              failsWith("too large", "4294967295"));
  EXPECT_THAT(NpyHeader::measure("\x93NUMPY\4\0\0\0\0\0"s), failsWith("4.0"));
  EXPECT_THAT(NpyHeader::measure("\x93NUMPY\1\0\0\0\0\0"s), failsWith("empty"));
  EXPECT_THAT(NpyHeader::measure("1,2,3\n"), failsWith("not a .npy", "1,2,3"));
}

TEST(NpyHeader, KeepsTheFuzzersInvariantsOnItsCorpus) {
  std::ifstream Corpus("header-corpus.txt");
  int Count = 0;
  for (std::string Line, Input; std::getline(Corpus, Line); ++Count) {
    ASSERT_TRUE(absl::CUnescape(Line, &Input)) << Line;
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t *>(Input.data()),
                           Input.size());
  }
  EXPECT_GT(Count, 50);
}

} // namespace
} // namespace streamexecutor::test
