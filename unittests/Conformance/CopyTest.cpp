#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "Conformance.h"

namespace streamexecutor::test {
namespace {

using testing::ElementsAre;

using Copy = ConformanceTest;
SE_TEST_ON_EVERY_DEVICE(Copy);

constexpr std::array<std::size_t, 5> Counts = {0, 1, 31, 257, 100003};

TEST_P(Copy, SynchronousCopiesCarryEveryElement) {
  for (std::size_t Count : Counts) {
    Words Values = makeWords(Count);
    Words Back(Count);
    WordMemory First = allocate(Count);
    WordMemory Second = allocate(Count);
    ASSERT_OK(device().synchronousCopyH2D(Values, First));
    ASSERT_OK(device().synchronousCopyD2D(First, Second));
    ASSERT_OK(device().synchronousCopyD2H(Second, Back));
    EXPECT_EQ(Back, Values);
  }
}

TEST_P(Copy, StreamsCopyOrdinaryRegisteredAndPinnedMemory) {
  Stream S = makeStream();
  for (std::size_t Count : Counts) {
    Words Values = makeWords(Count);
    Words Middle(Count);
    Words Back(Count);
    auto Registered = valueOf(device().registerHostMemory<Word>(Middle));
    auto Pinned = pin(Words(Count));
    WordMemory A = allocate(Count);
    WordMemory B = allocate(Count);
    WordMemory C = allocate(Count);
    WordMemory D = allocate(Count);
    S.thenCopyH2D(Values, A).thenCopyD2H(A, Registered);
    S.thenCopyH2D(Registered, B).thenCopyD2H(B, Pinned);
    S.thenCopyH2D(Pinned, C).thenCopyD2D(C, D).thenCopyD2H(D, Back);
    EXPECT_EQ(Back, Values) << "a download to ordinary memory blocks";
    ASSERT_OK(S.blockHostUntilDone());
    EXPECT_EQ(Middle, Values);
    EXPECT_EQ(toWords(Pinned), Values);
  }
}

TEST_P(Copy, TheHostSideIsAnyContiguousRangeOrAPointer) {
  WordMemory Memory = allocate(3);
  const Word Plain[] = {1, 2, 3};
  std::array<Word, 3> Out = {};
  ASSERT_OK(device().synchronousCopyH2D<Word>(Plain, Memory));
  ASSERT_OK(device().synchronousCopyD2H<Word>(Memory, Out));
  EXPECT_THAT(Out, ElementsAre(1, 2, 3));

  ASSERT_OK(device().synchronousCopyH2D(Words{4, 5, 6}, Memory));
  ASSERT_OK(device().synchronousCopyD2H(Memory, std::span(Out)));
  EXPECT_THAT(Out, ElementsAre(4, 5, 6));

  ASSERT_OK(device().synchronousCopyH2D<Word>({7, 8, 9}, Memory));
  ASSERT_OK(device().synchronousCopyH2D(&Plain[1], Memory, 1));
  ASSERT_OK(device().synchronousCopyD2H(Memory, Out.data(), 2));
  EXPECT_THAT(Out, ElementsAre(2, 8, 6));

  auto Pinned = pin({10, 11, 12});
  ASSERT_OK(device().synchronousCopyH2D(Pinned.asSlice().slice(1), Memory, 2));
  ASSERT_OK(device().synchronousCopyD2H(Memory, Pinned));
  EXPECT_THAT(toWords(Pinned), ElementsAre(11, 12, 9));
}

TEST_P(Copy, ACountLeavesTheRestAlone) {
  WordMemory A = upload({1, 2, 3, 4, 5});
  WordMemory B = upload({6, 7, 8, 9});
  auto Pinned = pin({10, 11, 12, 13, 14, 15});
  Stream S = makeStream();
  S.thenCopyH2D(Pinned, A, 1).thenCopyD2D(A, B, 2).thenCopyD2H(B, Pinned, 3);
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_THAT(download(A), ElementsAre(10, 2, 3, 4, 5));
  EXPECT_THAT(download(B), ElementsAre(10, 2, 8, 9));
  EXPECT_THAT(toWords(Pinned), ElementsAre(10, 2, 8, 13, 14, 15));
}

TEST_P(Copy, SlicesMayStartAtAnyByte) {
  auto Text = valueOf(device().allocateDeviceMemory<char>(9));
  std::string Host = "abcdefghi";
  auto Registered = valueOf(device().registerHostMemory(Host));
  Stream S = makeStream();
  S.thenFill(Text, '.')
      .thenCopyH2D(Registered.asSlice().slice(3, 3), Text.asSlice().slice(1, 3))
      .thenCopyD2D(Text.asSlice().slice(2, 2), Text.asSlice().slice(7))
      .thenCopyD2H(Text.asSlice().slice(1), Registered.asSlice().drop_back(1));
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Host, "def...efi");
}

TEST_P(Copy, RegistrationsMayOverlap) {
  Words Host = makeWords(5000);
  WordMemory Memory = allocate(3000);
  auto Front =
      valueOf(device().registerHostMemory(std::span(Host).first(3000)));
  auto Back = valueOf(device().registerHostMemory(std::span(Host).last(3000)));
  Stream S = makeStream();
  S.thenCopyH2D(Back, Memory);
  EXPECT_EQ(download(Memory), toWords(Back));
  Front = {};
  S.thenFill(Memory, 0).thenCopyH2D(Back, Memory);
  EXPECT_EQ(download(Memory), toWords(Back));
  EXPECT_OK(S.blockHostUntilDone());
}

TEST_P(Copy, LargeOrdinaryMemoryArrivesWhole) {
  Stream S = makeStream();
  for (std::size_t Count : {MiB / 4 + 1, MiB, 6 * MiB + 3}) {
    Words Values = makeWords(Count);
    WordMemory Memory = allocate(Count + 2);
    WordSlice Inner = Memory.asSlice().slice(1, Count);
    Words Back(Count);
    S.thenFill(Memory, 7).thenCopyH2D(Values, Inner).thenCopyD2H(Inner, Back);
    ASSERT_OK(S);
    EXPECT_EQ(Back, Values);

    std::ranges::reverse(Values);
    ASSERT_OK(device().synchronousCopyH2D(Values, Inner));
    Values.insert(Values.begin(), 7);
    Values.push_back(7);
    EXPECT_EQ(download(Memory), Values);
  }
}

TEST_P(Copy, OverlappingSidesActAsIfTheSourceWereReadFirst) {
  constexpr std::size_t Count = 300007;
  Stream S = makeStream();
  for (auto [From, To] :
       {std::pair(0, 1), {1, 0}, {0, 70001}, {70001, 0}, {5, 5}}) {
    Words Model = makeWords(Count);
    WordMemory Memory = upload(Model);
    std::size_t Length = Count - std::max(From, To);
    WordSlice Source = Memory.asSlice().slice(From);
    WordSlice Destination = Memory.asSlice().slice(To);
    ASSERT_OK(S.thenCopyD2D(Source, Destination, Length));
    ASSERT_OK(device().synchronousCopyD2D(Source, Destination, Length));
    for (int Pass = 0; Pass < 2; ++Pass)
      std::memmove(&Model[To], &Model[From], Length * sizeof(Word));
    EXPECT_EQ(download(Memory), Model) << From << " to " << To;
  }
}

std::size_t indexIn(const CopyRegion &Box, CopyRegion::Pitch Side,
                    std::size_t X, std::size_t Y, std::size_t Z) {
  std::size_t Row = Side.Row != 0 ? Side.Row : Box.Width;
  std::size_t Plane = Side.Plane != 0 ? Side.Plane : Row * Box.Height;
  return Z * Plane + Y * Row + X;
}

/// The fewest elements that a side can have.
std::size_t extentOf(const CopyRegion &Box, CopyRegion::Pitch Side) {
  return indexIn(Box, Side, Box.Width, Box.Height - 1, Box.Depth - 1);
}

Words copyBox(const CopyRegion &Box, std::span<const Word> Source,
              Words Destination, std::size_t Offset) {
  for (std::size_t Z = 0; Z < Box.Depth; ++Z)
    for (std::size_t Y = 0; Y < Box.Height; ++Y)
      std::copy_n(
          &Source[indexIn(Box, Box.Source, 0, Y, Z)], Box.Width,
          &Destination[Offset + indexIn(Box, Box.Destination, 0, Y, Z)]);
  return Destination;
}

constexpr std::array<CopyRegion, 9> Boxes = {{
    {5, 4, 1, {9}, {7}},
    {1, 257, 1, {3}, {}},
    {31, 3, 1, {}, {64}},
    {5, 4, 3, {6, 36}, {8, 40}},
    {5, 4, 3, {5, 25}, {}},
    {5, 1, 3, {5, 15}, {7, 14}},
    {5, 4, 3, {}, {}},
    // More than a staging buffer holds: by planes and rows, then in one row.
    {1001, 1100, 2, {1003}, {1002, 1002 * 1101}},
    {MiB + 5, 2, 1, {MiB + 6}, {MiB + 9}},
}};

TEST_P(Copy, APitchedCopyChangesItsBoxAlone) {
  Stream S = makeStream();
  for (const CopyRegion &Box : Boxes) {
    SCOPED_TRACE(&Box - Boxes.data());
    Words Source = makeWords(3 + extentOf(Box, Box.Source));
    Words Before = makeWords(2 + extentOf(Box, Box.Destination), 2);
    std::span<const Word> HostSource = std::span(Source).subspan(3);
    Words After = copyBox(Box, HostSource, Before, 2);
    WordMemory From = upload(Source);
    WordMemory To = upload(Before);
    WordSlice FromSlice = From.asSlice().slice(3);
    WordSlice ToSlice = To.asSlice().slice(2);

    ASSERT_OK(S.thenCopyD2D(FromSlice, ToSlice, Box));
    EXPECT_EQ(download(To), After);
    ASSERT_OK(S.thenCopyH2D(Before, To).thenCopyH2D(HostSource, ToSlice, Box));
    EXPECT_EQ(download(To), After);

    auto PinnedFrom = pin(Source);
    auto PinnedTo = pin(Before);
    S.thenCopyH2D(PinnedTo, To)
        .thenCopyH2D(PinnedFrom.asSlice().slice(3), ToSlice, Box)
        .thenCopyD2H(FromSlice, PinnedTo.asSlice().slice(2), Box);
    ASSERT_OK(S.blockHostUntilDone());
    EXPECT_EQ(download(To), After);
    EXPECT_EQ(toWords(PinnedTo), After);

    ASSERT_OK(device().synchronousCopyD2H(FromSlice, &Before[2], Box));
    EXPECT_EQ(Before, After);
  }
}

TEST_P(Copy, PitchedSidesMayOverlap) {
  Words Values = makeWords(400);
  WordMemory Memory = upload(Values);
  CopyRegion Box = {7, 5, 2, {10, 60}, {9, 63}};
  ASSERT_OK(
      device().synchronousCopyD2D(Memory, Memory.asSlice().slice(4), Box));
  EXPECT_EQ(download(Memory), copyBox(Box, Values, Values, 4));
}

TEST_P(Copy, AnEmptyBoxCopiesNothing) {
  WordMemory Memory = upload({1, 2});
  Stream S = makeStream();
  for (CopyRegion Box : {CopyRegion{0, 4, 4}, {4, 0, 4}, {4, 4, 0}})
    EXPECT_OK(S.thenCopyH2D(Words{8, 9}, Memory, Box));
  EXPECT_OK(S.thenCopyH2D(static_cast<Word *>(nullptr), Memory, 0));
  EXPECT_OK(S.thenCopyD2D(Memory.asSlice().slice(2), allocate(0)));
  EXPECT_THAT(download(Memory), ElementsAre(1, 2));
}

TEST_P(Copy, ReachesEveryDeviceFromEitherSide) {
  Stream S = makeStream();
  for (const Device &Other : getAllDevices())
    for (std::size_t Count : {std::size_t{0}, std::size_t{31}, 2 * MiB + 3}) {
      SCOPED_TRACE(Other.getName());
      Words Values = makeWords(Count);
      WordMemory Here = upload(Values);
      WordMemory There = uploadTo(Other, Words(Count));
      S.thenCopyD2D(Here, There).thenFill(Here, 0).thenCopyD2D(There, Here);
      ASSERT_OK(S);
      EXPECT_EQ(downloadFrom(Other, There), Values);
      EXPECT_EQ(download(Here), Values);

      ASSERT_OK(device().synchronousCopyH2D(makeWords(Count, 2), Here));
      ASSERT_OK(Other.synchronousCopyD2D(Here, There));
      EXPECT_EQ(downloadFrom(Other, There), makeWords(Count, 2));
    }
}

TEST_P(Copy, APitchedCopyReachesEveryDevice) {
  CopyRegion Box = {5, 4, 3, {6, 36}, {8, 40}};
  Words Source = makeWords(200);
  Words Before = makeWords(200, 2);
  WordMemory Here = upload(Source);
  for (const Device &Other : getAllDevices()) {
    WordMemory There = uploadTo(Other, Before);
    ASSERT_OK(device().synchronousCopyD2D(Here, There.asSlice().slice(1), Box));
    EXPECT_EQ(downloadFrom(Other, There), copyBox(Box, Source, Before, 1));
  }
}

class Fill : public ConformanceTest {
protected:
  /// Fills all but the ends with bytes that differ, then with equal ones.
  template <std::size_t Bytes> void checkElementsOf() {
    using Element = std::array<std::uint8_t, Bytes>;
    Element Mixed;
    Element Uniform;
    for (std::size_t I = 0; I < Bytes; ++I) {
      Mixed[I] = static_cast<std::uint8_t>(I * 7 + 1);
      Uniform[I] = 0xA5;
    }
    Stream S = makeStream();
    for (std::size_t Count : {0, 1, 2, 31, 257, 10007}) {
      auto Memory = valueOf(device().allocateDeviceMemory<Element>(Count + 2));
      std::vector<Element> Wanted(Count + 2, Mixed);
      Wanted.front() = Wanted.back() = Uniform;
      std::vector<Element> Found(Count + 2);
      S.thenFill(Memory, Uniform)
          .thenFill(Memory.asSlice().slice(1, Count), Mixed)
          .thenCopyD2H(Memory, Found);
      EXPECT_OK(S);
      EXPECT_TRUE(Found == Wanted) << Count << " of " << Bytes << " bytes";
    }
  }
};
SE_TEST_ON_EVERY_DEVICE(Fill);

TEST_P(Fill, TakesElementsOfAnySize) {
  checkElementsOf<1>();
  checkElementsOf<2>();
  checkElementsOf<3>();
  checkElementsOf<4>();
  checkElementsOf<8>();
  checkElementsOf<12>();
  checkElementsOf<301>();
}

TEST_P(Fill, ConvertsItsValueToTheElementType) {
  auto Memory = valueOf(device().allocateDeviceMemory<double>(100003));
  std::vector<double> Found(100003);
  EXPECT_OK(makeStream().thenFill(Memory, -3).thenCopyD2H(Memory, Found));
  EXPECT_EQ(Found, std::vector<double>(100003, -3.0));
}

} // namespace
} // namespace streamexecutor::test
