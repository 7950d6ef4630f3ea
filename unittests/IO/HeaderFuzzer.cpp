/// \file
/// A libFuzzer target for the .npy header parser; docs/data.md says how to run
/// it. HeaderTest.cpp replays header-corpus.txt through it.

#include <cstdlib>

#include "Array/Layout.h"
#include "IO/NpyHeader.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static void require(bool Condition) {
  if (!Condition)
    std::abort();
}

static void checkFile(std::string_view File) {
  Expected<NpyHeader> Header = NpyHeader::parse(File);
  if (!Header) {
    // One readable line, whatever the file holds.
    std::string Message = Header.takeError().getMessage();
    require(!Message.empty() && Message.size() < 1000);
    for (char Letter : Message)
      require(Letter >= ' ' && Letter <= '~');
    return;
  }
  require(Header->DataOffset >= NpyHeader::PreambleBytes &&
          Header->DataOffset <= File.size() &&
          Header->Extents.size() <= MaxRank &&
          Header->getDataByteCount() <= INT64_MAX);
  std::string Printed = *Header->print();
  NpyHeader Again = *NpyHeader::parse(Printed);
  require(Again.DataOffset == Printed.size() && Printed.size() % 64 == 0 &&
          Again.Extents == Header->Extents && Again.Type == Header->Type &&
          Again.IsSwapped == Header->IsSwapped &&
          Again.IsFortranOrder == Header->IsFortranOrder);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks it up.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *Data,
                                      std::size_t Size) {
  std::string_view Input(reinterpret_cast<const char *>(Data), Size);
  checkFile(Input);
  // Also as the dictionary alone, since few mutations keep the length right.
  std::string File("\x93NUMPY\1\0", 8);
  File += {static_cast<char>(Size), static_cast<char>(Size >> 8)};
  checkFile(File.append(Input));
  return 0;
}
