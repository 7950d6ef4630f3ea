/// \file
/// The expected text is what NumPy 2.4 prints.

#include <complex>
#include <locale>
#include <sstream>

#include "ArrayTest.h"

namespace streamexecutor::test {
namespace {

using Complex = std::complex<double>;

std::string print(const Array &A) { return (std::ostringstream() << A).str(); }

using Printing = ArrayTest;
SE_TEST_ON_QUICK_DEVICES(Printing);

TEST_P(Printing, ShowsScalars) {
  EXPECT_EQ(print(asArray(true)), "True");
  EXPECT_EQ(print(asArray(UINT64_MAX)), "18446744073709551615");
  EXPECT_EQ(print(asArray(3.0F)), "3.0");
  EXPECT_EQ(print(asArray(0.1F)), "0.1");
  EXPECT_EQ(print(asArray(1.0 / 3)), "0.3333333333333333");
  EXPECT_EQ(print(asArray(1e15)), "1000000000000000.0");
  EXPECT_EQ(print(asArray(1e16)), "1e+16");
  EXPECT_EQ(print(asArray(1.5e6F)), "1.5e+06");
  EXPECT_EQ(print(asArray(1e-5)), "1e-05");
  EXPECT_EQ(print(asArray(-0.0)), "-0.0");
  EXPECT_EQ(print(asArray(-NaN)), "nan");
  EXPECT_EQ(print(asArray(Half(0.1))), "0.1");
  EXPECT_EQ(print(asArray(Complex(1, -2.5))), "(1-2.5j)");
  EXPECT_EQ(print(asArray(Complex(0, 2))), "2j");
}

TEST_P(Printing, ShowsIntegersAndBooleans) {
  EXPECT_EQ(print(asArray({true, false})), "[ True False]");
  EXPECT_EQ(print(asArray({{1, -20}, {300, 4}})), "[[  1 -20]\n"
                                                  " [300   4]]");
  EXPECT_EQ(print(iota({2, 1, 2, 2})), "[[[[0 1]\n"
                                       "   [2 3]]]\n\n\n"
                                       " [[[4 5]\n"
                                       "   [6 7]]]]");
  EXPECT_EQ(print(zeros({2, 0})), "[]");
}

TEST_P(Printing, ShowsFloatsAlignedAtThePoint) {
  EXPECT_EQ(print(asArray({1.0, -22.5, 0.125})), "[  1.    -22.5     0.125]");
  EXPECT_EQ(print(asArray({2.0 / 3, 0.1 + 0.2})), "[0.66666667 0.3       ]");
  EXPECT_EQ(print(asArray({2.0F / 3, 100.1F})), "[  0.6666667 100.1      ]");
  EXPECT_EQ(print(asArray({1.0, NaN, -Infinity})), "[  1.  nan -inf]");
  EXPECT_EQ(print(asArray({NaN, Infinity})), "[nan inf]");
  EXPECT_EQ(print(asArray({0.0, -0.0})), "[ 0. -0.]");
  EXPECT_EQ(print(asArray({3.14159, 0.1}, DType::Float16)), "[3.14 0.1 ]");
}

TEST_P(Printing, ShowsWideRangesInScientificNotation) {
  EXPECT_EQ(print(asArray({1.0, 1000.0})), "[   1. 1000.]");
  EXPECT_EQ(print(asArray({1.0, 1001.0})), "[1.000e+00 1.001e+03]");
  EXPECT_EQ(print(asArray({1e8})), "[1.e+08]");
  EXPECT_EQ(print(asArray({1e6F})), "[1.e+06]");
  EXPECT_EQ(print(asArray({1e-4F})), "[0.0001]");
  EXPECT_EQ(print(asArray({1e-5F, 1.0F / 3})), "[9.9999997e-06 3.3333334e-01]");
  EXPECT_EQ(print(asArray({-1e-300, 0.0, NaN, 1.25})),
            "[-1.00e-300  0.00e+000        nan  1.25e+000]");
}

TEST_P(Printing, ShowsComplexNumbers) {
  EXPECT_EQ(print(asArray({Complex(1, 2), Complex(-3.5, -0.25)})),
            "[ 1. +2.j   -3.5-0.25j]");
  EXPECT_EQ(print(asArray({Complex(NaN, 1e9), Complex(1, NaN)})),
            "[nan+1.e+09j  1.   +nanj]");
}

TEST_P(Printing, ShowsLongRowsWrapped) {
  EXPECT_EQ(print(iota(30)), "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 "
                             "16 17 18 19 20 21 22 23\n"
                             " 24 25 26 27 28 29]");
  EXPECT_EQ(
      print(iota({2, 1, 9}) / 7),
      "[[[0.         0.14285714 0.28571429 0.42857143 0.57142857 0.71428571\n"
      "   0.85714286 1.         1.14285714]]\n\n"
      " [[1.28571429 1.42857143 1.57142857 1.71428571 1.85714286 2.\n"
      "   2.14285714 2.28571429 2.42857143]]]");
}

TEST_P(Printing, ShowsOnlyTheCornersOfLargeArrays) {
  EXPECT_EQ(print(iota(1001)), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(print(transpose(iota({7, 200}))),
            "[[   0  200  400 ...  800 1000 1200]\n"
            " [   1  201  401 ...  801 1001 1201]\n"
            " [   2  202  402 ...  802 1002 1202]\n"
            " ...\n"
            " [ 197  397  597 ...  997 1197 1397]\n"
            " [ 198  398  598 ...  998 1198 1398]\n"
            " [ 199  399  599 ...  999 1199 1399]]");
  EXPECT_EQ(print(iota({7, 2, 100})(Slice(None, None, -1))),
            "[[[1200 1201 1202 ... 1297 1298 1299]\n"
            "  [1300 1301 1302 ... 1397 1398 1399]]\n\n"
            " [[1000 1001 1002 ... 1097 1098 1099]\n"
            "  [1100 1101 1102 ... 1197 1198 1199]]\n\n"
            " [[ 800  801  802 ...  897  898  899]\n"
            "  [ 900  901  902 ...  997  998  999]]\n\n"
            " ...\n\n"
            " [[ 400  401  402 ...  497  498  499]\n"
            "  [ 500  501  502 ...  597  598  599]]\n\n"
            " [[ 200  201  202 ...  297  298  299]\n"
            "  [ 300  301  302 ...  397  398  399]]\n\n"
            " [[   0    1    2 ...   97   98   99]\n"
            "  [ 100  101  102 ...  197  198  199]]]");
}

TEST_P(Printing, ShowsAThousandElementsInFull) {
  EXPECT_THAT(print(iota(1000)), testing::HasSubstr(" 500 "));
}

TEST_P(Printing, ReadsOnlyWhatItShows) {
  Array Huge = broadcastTo(iota(1), {MiB, MiB});
  Meter Work(device());
  EXPECT_THAT(print(Huge), testing::StartsWith("[[0 0 0 ... 0 0 0]\n"));
  EXPECT_LE(Work.getLaunches(), 1);
  EXPECT_LT(Work.getPeakAddedBytes(), 1024);
}

TEST_P(Printing, IgnoresTheLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  std::locale Previous =
      std::locale::global(std::locale(std::locale(), new DecimalComma));
  EXPECT_EQ(print(asArray({1234.5F}) * 0.5), "[617.25]");
  EXPECT_EQ(print(asArray(1234)), "1234");
  std::locale::global(Previous);
}

TEST_P(Printing, ShowsTheErrorOfAFailedArray) {
  Array Failed = zeros(-1);
  EXPECT_EQ(print(Failed), "<error: " + Failed.getStatus().getMessage() + ">");
}

} // namespace
} // namespace streamexecutor::test
