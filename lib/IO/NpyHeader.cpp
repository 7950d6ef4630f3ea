#include "IO/NpyHeader.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "Array/Layout.h"
#include "Support/Errors.h"
#include "absl/strings/escaping.h"

namespace streamexecutor::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view Magic = "\x93NUMPY";
/// All that version 1 can hold. Only structured types need more.
constexpr std::size_t MaxDictionaryBytes = 65535;
constexpr bool IsLittleEndian = std::endian::native == std::endian::little;

struct TypeSpelling {
  DType Type;
  std::string_view Code;
  /// NumPy's one-letter codes, as they are on 64-bit Linux.
  std::string_view Letters;
};

constexpr TypeSpelling Spellings[] = {
    {DType::Bool, "b1", "?"},      {DType::Int8, "i1", "b"},
    {DType::Int16, "i2", "h"},     {DType::Int32, "i4", "i"},
    {DType::Int64, "i8", "lq"},    {DType::UInt8, "u1", "B"},
    {DType::UInt16, "u2", "H"},    {DType::UInt32, "u4", "I"},
    {DType::UInt64, "u8", "LQ"},   {DType::Float16, "f2", "e"},
    {DType::Float32, "f4", "f"},   {DType::Float64, "f8", "d"},
    {DType::Complex64, "c8", "F"}, {DType::Complex128, "c16", "D"}};

bool isOneOf(char Letter, std::string_view Set) {
  return Set.find(Letter) != std::string_view::npos;
}

std::string_view explainUnsupportedType(std::string_view Code) {
  if (Code.starts_with('O'))
    return "holds Python objects; save an array of numbers";
  if (Code == "V2")
    return "holds raw bytes; if they are bfloat16, save them viewed as uint16";
  if (Code.starts_with('V'))
    return "holds raw bytes; save them viewed as uint8";
  if (Code.starts_with('S') || Code.starts_with('U'))
    return "holds strings; save an array of numbers";
  if (Code.starts_with("M8") || Code.starts_with("m8"))
    return "holds dates or durations; save them as int64";
  if (Code == "f12" || Code == "f16" || Code == "c24" || Code == "c32")
    return "holds long doubles; save them as float64 or complex128";
  return "is not a known type of numbers";
}

Error parseType(std::string_view Text, NpyHeader &Header) {
  std::string_view Code = Text;
  if (!Code.empty() && isOneOf(Code[0], "<>|="))
    Code.remove_prefix(1);
  for (const TypeSpelling &Each : Spellings) {
    if (Code != Each.Code && Text != getName(Each.Type) &&
        !(Code.size() == 1 && isOneOf(Code[0], Each.Letters)))
      continue;
    Header.Type = Each.Type;
    Header.IsSwapped =
        getByteCount(Each.Type) > 1 && Text[0] == (IsLittleEndian ? '>' : '<');
    return Error::success();
  }
  return unsupported("its type ", quoteText(Text), " ",
                     explainUnsupportedType(Code));
}

/// Reads as much of Python's literals as the writers of .npy files use.
class DictionaryParser {
public:
  explicit DictionaryParser(std::string_view Text) : Rest(Text) {}

  Error parse(NpyHeader &Header) {
    constexpr std::string_view Keys[] = {"descr", "fortran_order", "shape"};
    bool IsSeen[] = {false, false, false};
    SE_TRY(expect("{"));
    while (!accept("}")) {
      SE_TRY_ASSIGN(std::string_view Key, parseString());
      std::size_t Index = std::ranges::find(Keys, Key) - Keys;
      if (Index == std::size(Keys))
        return invalidArgument("its header has the unknown key ",
                               quoteText(Key));
      if (std::exchange(IsSeen[Index], true))
        return invalidArgument("its header repeats the key ", quoteText(Key));
      SE_TRY(expect(":"));
      SE_TRY(Index == 0   ? parseDescription(Header)
             : Index == 1 ? parseBool(Header.IsFortranOrder)
                          : parseShape(Header.Extents));
      if (!accept(",")) {
        SE_TRY(expect("}"));
        break;
      }
    }
    if (Rest.find_first_not_of(" \t\r\n\0"sv) != std::string_view::npos)
      return refuse("only padding");
    for (std::size_t Index = 0; Index < std::size(Keys); ++Index)
      if (!IsSeen[Index])
        return invalidArgument("its header lacks the key ",
                               quoteText(Keys[Index]));
    return Error::success();
  }

private:
  void skipSpace() {
    Rest.remove_prefix(
        std::min(Rest.find_first_not_of(" \t\r\n"), Rest.size()));
  }

  bool accept(std::string_view Token) {
    skipSpace();
    if (!Rest.starts_with(Token))
      return false;
    Rest.remove_prefix(Token.size());
    return true;
  }

  Error refuse(std::string_view Wanted) {
    skipSpace();
    return invalidArgument("its header is malformed: expected ", Wanted,
                           ", but found ",
                           Rest.empty() ? "the end" : quoteText(Rest));
  }

  Error expect(std::string_view Token) {
    return accept(Token) ? Error::success() : refuse(quoteText(Token));
  }

  Expected<std::string_view> parseString() {
    // Python 2 marked Unicode strings.
    accept("u");
    std::size_t End = !Rest.empty() && isOneOf(Rest[0], "'\"")
                          ? Rest.find(Rest[0], 1)
                          : std::string_view::npos;
    if (End == std::string_view::npos)
      return refuse("a string in quotes");
    std::string_view Text = Rest.substr(1, End - 1);
    Rest.remove_prefix(End + 1);
    return Text;
  }

  Error parseDescription(NpyHeader &Header) {
    if (accept("[") || accept("(") || accept("{"))
      return unsupported("it has a structured type; save each field as an "
                         "array of its own");
    SE_TRY_ASSIGN(std::string_view Text, parseString());
    return parseType(Text, Header);
  }

  Error parseBool(bool &Value) {
    Value = accept("True");
    return Value || accept("False") ? Error::success()
                                    : refuse("True or False");
  }

  Expected<std::int64_t> parseExtent() {
    skipSpace();
    std::int64_t Extent = 0;
    auto [End, Problem] =
        std::from_chars(Rest.data(), Rest.data() + Rest.size(), Extent);
    std::size_t Length = End - Rest.data();
    if (Problem == std::errc::result_out_of_range)
      return invalidArgument("its extent ", quoteText(Rest.substr(0, Length)),
                             " is too large");
    // Python 2 would take a leading zero for octal.
    if (Problem != std::errc() || (Rest[0] == '0' && Extent != 0))
      return refuse("an extent");
    Rest.remove_prefix(Length);
    // It also marked long integers.
    accept("L");
    return Extent;
  }

  Error parseShape(Shape &Extents) {
    std::string_view Close = accept("[") ? "]" : ")";
    if (Close == ")")
      SE_TRY(expect("("));
    while (!accept(Close)) {
      SE_TRY_ASSIGN(std::int64_t Extent, parseExtent());
      Extents.push_back(Extent);
      if (!accept(","))
        return expect(Close);
    }
    return Error::success();
  }

  std::string_view Rest;
};

Error makeTruncationError(std::size_t FileBytes) {
  return invalidArgument("it is truncated: it ends after ", FileBytes,
                         " bytes, within its header");
}

Error explainWrongMagic(std::string_view Start) {
  if (Start.starts_with("PK\3\4") || Start.starts_with("PK\5\6"))
    return invalidArgument("it is a zip archive; read a .npz file with loadz, "
                           "or with load and an array's name");
  if (Start.starts_with("\x1f\x8b"))
    return invalidArgument("it is compressed with gzip; unpack it first");
  return invalidArgument("it is not a .npy file: it starts with ",
                         quoteText(Start.substr(0, NpyHeader::PreambleBytes)));
}

std::size_t getDictionaryOffset(std::string_view Start) {
  return Start[Magic.size()] == 1 ? 10 : 12;
}

} // namespace

std::string quoteText(std::string_view Text) {
  constexpr std::size_t MaxShown = 48;
  return concat("\"", absl::CHexEscape(toPiece(Text.substr(0, MaxShown))),
                Text.size() > MaxShown ? "...\"" : "\"");
}

Expected<std::size_t> NpyHeader::measure(std::string_view Start) {
  if (Start.empty())
    return invalidArgument("it is empty");
  if (!Magic.starts_with(Start.substr(0, Magic.size())))
    return explainWrongMagic(Start);
  if (Start.size() < PreambleBytes)
    return makeTruncationError(Start.size());
  auto GetByte = [&](std::size_t Index) -> std::size_t {
    return static_cast<unsigned char>(Start[Index]);
  };
  if (GetByte(6) < 1 || GetByte(6) > 3 || GetByte(7) != 0)
    return unsupported("its format version is ", GetByte(6), ".", GetByte(7),
                       ", not 1.0, 2.0 or 3.0");
  std::size_t Length = 0;
  for (std::size_t Index = getDictionaryOffset(Start); Index-- > 8;)
    Length = Length << 8 | GetByte(Index);
  if (Length > MaxDictionaryBytes)
    return invalidArgument("its header is too large: it claims ", Length,
                           " bytes, and the limit is ", MaxDictionaryBytes);
  if (Length < "{}"sv.size())
    return invalidArgument("its header is empty");
  return getDictionaryOffset(Start) + Length;
}

Expected<NpyHeader> NpyHeader::parse(std::string_view Start) {
  NpyHeader Header;
  SE_TRY_ASSIGN(Header.DataOffset, measure(Start));
  if (Start.size() < Header.DataOffset)
    return makeTruncationError(Start.size());
  std::string_view Text =
      Start.substr(0, Header.DataOffset).substr(getDictionaryOffset(Start));
  // The header would still parse, and the elements would be shifted.
  if (Text.ends_with('\r'))
    return invalidArgument("its line ends have been converted, as if it were "
                           "text; copy it again as binary data");
  SE_TRY(DictionaryParser(Text).parse(Header));
  SE_TRY(checkShape(Header.Extents, Header.Type));
  return Header;
}

Expected<std::string> NpyHeader::print() const {
  const auto *Spelling =
      std::ranges::find(Spellings, Type, &TypeSpelling::Type);
  if (Spelling == std::end(Spellings))
    return unsupported("NumPy has no type for ", getName(Type),
                       "; save astype(A, DType::Float32), which is exact, or "
                       "the bits as view(A, DType::UInt16)");
  const char *Order = getByteCount(Type) == 1       ? "|"
                      : IsLittleEndian != IsSwapped ? "<"
                                                    : ">";
  std::string Text =
      concat(Magic, "\1\0\0\0"sv, "{'descr': '", Order, Spelling->Code,
             "', 'fortran_order': ", IsFortranOrder ? "True" : "False",
             ", 'shape': ", format(Extents), ", }");
  // NumPy leaves room for the outermost extent to grow in place.
  constexpr std::size_t ExtentDigits = 21;
  constexpr std::size_t Alignment = 64;
  if (!Extents.empty())
    Text.append(ExtentDigits - concat(Extents[IsFortranOrder ? -1 : 0]).size(),
                ' ');
  Text.append(Alignment - ((Text.size() + 1) % Alignment), ' ') += '\n';
  std::size_t Length = Text.size() - getDictionaryOffset(Text);
  Text[8] = static_cast<char>(Length);
  Text[9] = static_cast<char>(Length >> 8);
  return Text;
}

std::uint64_t NpyHeader::getDataByteCount() const {
  return countElements(Extents) * getByteCount(Type);
}

} // namespace streamexecutor::detail
