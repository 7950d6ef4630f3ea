#include "cuda/CUDAImage.h"

#include <algorithm>
#include <cstring>

#include <elf.h>

#include "Support/Errors.h"

namespace streamexecutor::detail {
namespace {

constexpr const char *FatbinMagic = "\x50\xED\x55\xBA";
constexpr std::size_t MagicBytes = 4;

/// Starts both a fatbin and each image in it.
struct FatbinHeader {
  std::uint32_t Tag;
  /// The fatbin's header size is in the upper half; an image's is the whole.
  std::uint32_t SizeField;
  std::uint64_t PayloadBytes;
};

/// Reads an image's headers, and tracks the furthest byte that they claim.
class Extent {
public:
  Extent(const char *Start, std::uint64_t Limit) : Start(Start), Limit(Limit) {}

  Error claim(std::uint64_t Offset, std::uint64_t ByteCount) {
    if (Offset > Limit || ByteCount > Limit - Offset)
      return invalidArgument("it is truncated or damaged: its headers place ",
                             ByteCount, " bytes at offset ", Offset,
                             ", past its end");
    End = std::max(End, Offset + ByteCount);
    return Error::success();
  }

  template <typename Header> Expected<Header> read(std::uint64_t Offset) {
    SE_TRY(claim(Offset, sizeof(Header)));
    Header Result;
    std::memcpy(&Result, Start + Offset, sizeof(Header));
    return Result;
  }

  std::string_view getBytes() const { return {Start, End}; }

private:
  const char *Start;
  std::uint64_t Limit;
  std::uint64_t End = 0;
};

Expected<CUDAImage> measureCubin(Extent Image) {
  SE_TRY_ASSIGN(auto File, Image.read<Elf64_Ehdr>(0));
  if (File.e_ident[EI_CLASS] != ELFCLASS64 || File.e_machine != EM_CUDA)
    return invalidArgument("it is an ELF file, but not a 64-bit cubin; build "
                           "it with nvcc -cubin");

  std::uint64_t SectionCount = File.e_shnum;
  if (SectionCount == 0 && File.e_shoff != 0) {
    SE_TRY_ASSIGN(auto First, Image.read<Elf64_Shdr>(File.e_shoff));
    SectionCount = First.sh_size;
  }
  for (std::uint64_t I = 0; I < SectionCount; ++I) {
    SE_TRY_ASSIGN(auto Section, Image.read<Elf64_Shdr>(File.e_shoff +
                                                       I * sizeof(Elf64_Shdr)));
    // Some of NVIDIA's own section types have a size but no bytes in the file.
    // The others lie before the section table.
    if (Section.sh_type != SHT_NULL && Section.sh_type != SHT_NOBITS &&
        Section.sh_type < SHT_LOPROC)
      SE_TRY(Image.claim(Section.sh_offset, Section.sh_size));
  }
  for (std::uint64_t I = 0; I < File.e_phnum; ++I) {
    SE_TRY_ASSIGN(auto Segment, Image.read<Elf64_Phdr>(File.e_phoff +
                                                       I * sizeof(Elf64_Phdr)));
    SE_TRY(Image.claim(Segment.p_offset, Segment.p_filesz));
  }
  return CUDAImage{CUDAFormat::Cubin, Image.getBytes()};
}

Expected<CUDAImage> measureFatbin(Extent Image) {
  SE_TRY_ASSIGN(auto File, Image.read<FatbinHeader>(0));
  std::uint64_t Offset = File.SizeField >> 16;
  SE_TRY(Image.claim(Offset, File.PayloadBytes));

  std::string_view Bytes = Image.getBytes();
  Extent Members(Bytes.data(), Bytes.size());
  while (Offset < Bytes.size()) {
    SE_TRY_ASSIGN(auto Member, Members.read<FatbinHeader>(Offset));
    Offset += std::max<std::uint64_t>(Member.SizeField, sizeof(FatbinHeader));
    SE_TRY(Members.claim(Offset, Member.PayloadBytes));
    Offset += Member.PayloadBytes;
  }
  return CUDAImage{CUDAFormat::Fatbin, Bytes};
}

/// Stops at a NUL, so that a short string is not read past its end.
bool hasMagic(const char *Start, const char *Magic) {
  return std::strncmp(Start, Magic, MagicBytes) == 0;
}

} // namespace

Expected<CUDAImage> identifyCUDABinary(const void *Start) {
  const auto *Bytes = static_cast<const char *>(Start);
  if (!Bytes)
    return invalidArgument("its pointer is null");
  // No real image comes near this, but a damaged header may well claim more.
  constexpr std::uint64_t Limit = std::uint64_t{1} << 32;
  if (hasMagic(Bytes, ELFMAG))
    return measureCubin({Bytes, Limit});
  if (hasMagic(Bytes, FatbinMagic))
    return measureFatbin({Bytes, Limit});
  return invalidArgument("it is neither a cubin nor a fatbin; pass what nvcc "
                         "-cubin or nvcc -fatbin writes");
}

Expected<CUDAImage> identifyCUDAFile(std::string_view Content) {
  if (Content.starts_with(ELFMAG))
    return measureCubin({Content.data(), Content.size()});
  if (Content.starts_with(FatbinMagic))
    return measureFatbin({Content.data(), Content.size()});

  std::string_view Text = Content.substr(0, Content.find_last_not_of('\0') + 1);
  if (Text.find(".version") != std::string_view::npos &&
      Text.find('\0') == std::string_view::npos)
    return CUDAImage{CUDAFormat::PTX, Text};
  return invalidArgument(Content.empty() ? "it is empty"
                                         : "it is not PTX, a cubin or a fatbin",
                         "; pass what nvcc -ptx, -cubin or -fatbin writes");
}

} // namespace streamexecutor::detail
