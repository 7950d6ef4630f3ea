#include "Executor/SourceIncludes.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "Support/Errors.h"
#include "Support/Files.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace streamexecutor::detail {
namespace {

namespace fs = std::filesystem;

struct Directive {
  /// A Probe is `__has_include`. An Unknown names its file in some other way.
  enum class Kind : std::uint8_t { Include, Probe, Once, Unknown };

  Kind What = Kind::Unknown;
  std::size_t Begin = 0;
  std::size_t End = 0;
  std::string Name = {};
  bool IsQuoted = false;
};

/// Knows enough of C++'s tokens to pass over comments and literals.
class Scanner {
public:
  explicit Scanner(std::string_view Text) : Text(Text) {}

  std::vector<Directive> scan() {
    bool StartsLine = true;
    for (skipBlanks(); At < Text.size(); skipBlanks()) {
      char Next = Text[At];
      if (Next == '#' && StartsLine)
        readDirective();
      else if (Next == '"' || Next == '\'')
        skipLiteral(Next);
      else if (isWordLetter(Next))
        readWordInCode();
      else
        ++At;
      StartsLine = Next == '\n';
    }
    return std::move(Found);
  }

private:
  using Kind = Directive::Kind;

  static bool isWordLetter(char Letter) {
    return absl::ascii_isalnum(Letter) || Letter == '_';
  }
  char peek() const { return At < Text.size() ? Text[At] : '\n'; }
  bool take(std::string_view Expected) {
    bool IsThere = Text.substr(At).starts_with(Expected);
    At += IsThere ? Expected.size() : 0;
    return IsThere;
  }
  bool takeSplice() { return take("\\\n") || take("\\\r\n"); }
  void skipPast(std::string_view End) {
    At = std::min(Text.find(End, At), Text.size());
    take(End);
  }

  /// Stops at the end of a line.
  void skipBlanks() {
    while (peek() != '\n') {
      if (take("/*")) {
        skipPast("*/");
      } else if (take("//")) {
        while (peek() != '\n')
          At += takeSplice() ? 0 : 1;
      } else if (absl::ascii_isspace(peek())) {
        ++At;
      } else if (!takeSplice()) {
        return;
      }
    }
  }

  void skipLiteral(char Quote) {
    ++At;
    while (peek() != '\n' && !take({&Quote, 1}))
      if (!takeSplice() && !take("\\\\") && !take(std::string{'\\', Quote}))
        ++At;
  }

  /// An identifier, or a number with its separators.
  std::string_view readWord() {
    std::size_t Begin = At;
    bool IsNumber = absl::ascii_isdigit(peek());
    while (isWordLetter(peek()) || (IsNumber && peek() == '\''))
      ++At;
    return Text.substr(Begin, At - Begin);
  }

  void readWordInCode() {
    std::size_t Begin = At;
    std::string_view Word = readWord();
    if ((Word == "R" || Word == "u8R" || Word == "LR") && take("\"")) {
      std::string_view Mark = Text.substr(At, Text.find('(', At) - At);
      skipPast(concat(")", Mark, "\""));
    } else if (Word.starts_with("__has_include")) {
      skipBlanks();
      if (take("("))
        readName(Kind::Probe, Begin);
    }
  }

  void readDirective() {
    std::size_t Begin = At++;
    skipBlanks();
    std::string_view Word = readWord();
    if (Word == "include") {
      readName(Kind::Include, Begin);
    } else if (Word == "include_next" || Word == "import") {
      Found.push_back({});
    } else if (Word == "pragma") {
      skipBlanks();
      if (readWord() == "once")
        Found.push_back({Kind::Once, Begin, At});
    }
  }

  void readName(Kind What, std::size_t Begin) {
    skipBlanks();
    bool IsQuoted = take("\"");
    std::size_t End = IsQuoted || take("<")
                          ? Text.find_first_of(IsQuoted ? "\"\n" : ">\n", At)
                          : std::string_view::npos;
    if (End == std::string_view::npos || Text[End] == '\n') {
      Found.push_back({});
      return;
    }
    Found.push_back({What, Begin, End + 1,
                     std::string(Text.substr(At, End - At)), IsQuoted});
    At = End + 1;
  }

  std::string_view Text;
  std::size_t At = 0;
  std::vector<Directive> Found;
};

struct Header {
  std::string Path;
  /// The same for all paths that lead to one file.
  std::string Identity;
  std::string Text;
};

/// Every header that `Name` could mean, the best first. `Beside` holds the
/// folder of the file that includes it, if that is to be searched.
std::vector<Header> findHeaders(const CompileOptions &Options,
                                const std::string &Name,
                                std::vector<fs::path> Beside) {
  std::vector<Header> Found;
  Beside.emplace_back();
  for (const fs::path &Folder : Beside) {
    fs::path Wanted = (Folder / Name).lexically_normal();
    std::string Last = Wanted.filename();
    for (const auto &[Given, Text] : Options.Headers)
      if (Given.ends_with(Last) && fs::path(Given).lexically_normal() == Wanted)
        Found.push_back({Given, "memory:" + Given, Text});
  }
  // Some compilers search the working folder unasked.
  Beside.insert(Beside.end() - 1, Options.IncludeFolders.begin(),
                Options.IncludeFolders.end());
  for (const fs::path &Folder : Beside) {
    fs::path Path = Folder / Name;
    std::error_code Failure;
    fs::path Real = fs::canonical(Path.parent_path() / ".", Failure);
    if (Failure)
      continue;
    if (Expected<std::string> Text = readSourceFile(Path))
      Found.push_back({Path, Real / Path.filename(), std::move(*Text)});
  }
  return Found;
}

bool namesFiles(std::string_view Flag) {
  return Flag.starts_with("-I") || Flag.find(" -I") != std::string_view::npos ||
         Flag.find("include") != std::string_view::npos ||
         Flag.find("pch") != std::string_view::npos;
}

class Expander {
public:
  explicit Expander(const CompileOptions &Options) : Options(Options) {}

  Error expand(const Header &File) {
    constexpr std::size_t MostBytes = std::size_t{64} << 20;
    if (Output.size() > MostBytes)
      return invalidArgument("with its includes in place, the source has more "
                             "than ",
                             MostBytes, " bytes");
    std::vector<Directive> Directives = Scanner(File.Text).scan();
    bool IsOnce = std::ranges::count(Directives, Directive::Kind::Once,
                                     &Directive::What) > 0;
    if (IsOnce) {
      std::size_t Id =
          Guards.try_emplace(File.Identity, Guards.size()).first->second;
      Output += concat("#ifndef __se_once_", Id, "\n#define __se_once_", Id);
    }
    Open.insert(File.Identity);
    std::size_t Copied = 0;
    markLine(File, Copied);
    for (const Directive &Each : Directives) {
      std::optional<Header> Included = find(File, Each);
      if (!Included && Each.What != Directive::Kind::Once)
        continue;
      Output.append(File.Text, Copied, Each.Begin - Copied);
      Copied = Each.End;
      if (Each.What == Directive::Kind::Probe) {
        Output += "(1";
        continue;
      }
      // A header that includes itself relies on its guard.
      if (Included && !Open.contains(Included->Identity))
        SE_TRY(expand(*Included));
      markLine(File, Copied);
    }
    Output.append(File.Text, Copied);
    Output += IsOnce ? "\n\n#endif\n" : "\n";
    Open.erase(File.Identity);
    return Error::success();
  }

  std::string Output;

private:
  std::optional<Header> find(const Header &File, const Directive &Each) const {
    if (Each.Name.empty())
      return std::nullopt;
    std::vector<fs::path> Beside;
    if (Each.IsQuoted)
      Beside.push_back(fs::path(File.Path).parent_path());
    std::vector<Header> Found = findHeaders(Options, Each.Name, Beside);
    return Found.empty() ? std::nullopt : std::optional(std::move(Found[0]));
  }

  void markLine(const Header &File, std::size_t Offset) {
    Output += concat(
        "\n#line ",
        1 + std::count(File.Text.data(), File.Text.data() + Offset, '\n'),
        " \"",
        absl::StrReplaceAll(File.Path,
                            {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", " "}}),
        "\"\n");
  }

  const CompileOptions &Options;
  std::set<std::string> Open;
  std::map<std::string, std::size_t> Guards;
};

/// Calls `Visit` with each include and what it could mean, the best first.
/// False if some includes could not be followed.
bool walkIncludes(
    const SourceJob &Job,
    absl::FunctionRef<void(const Directive &, std::span<const Header>)> Visit) {
  bool IsComplete = std::ranges::none_of(Job.Options.Flags, namesFiles);
  std::set<std::string> Seen;
  std::vector<Header> Waiting = {{Job.FileName, {}, Job.Text}};
  while (!Waiting.empty()) {
    Header File = std::move(Waiting.back());
    Waiting.pop_back();
    for (const Directive &Each : Scanner(File.Text).scan()) {
      IsComplete &= Each.What != Directive::Kind::Unknown;
      if (Each.Name.empty())
        continue;
      std::vector<Header> Found = findHeaders(
          Job.Options, Each.Name, {fs::path(File.Path).parent_path()});
      Visit(Each, Found);
      for (Header &Next : Found)
        if (Seen.insert(Next.Identity).second)
          Waiting.push_back(std::move(Next));
    }
  }
  return IsComplete;
}

} // namespace

std::optional<std::string> describeIncludes(const SourceJob &Job) {
  std::string Description;
  std::set<std::string> Seen;
  auto Describe = [&](const Directive &, std::span<const Header> Found) {
    for (const Header &Each : Found)
      if (Seen.insert(Each.Identity).second)
        Description +=
            concat(Each.Path, " ", Each.Text.size(), "\n", Each.Text);
  };
  if (!walkIncludes(Job, Describe))
    return std::nullopt;
  return Description;
}

void decodeMarkedHeaders(SourceJob &Job) {
  // A name that means several files has an empty header.
  std::map<std::string, Header> Meanings;
  walkIncludes(Job, [&](const Directive &Each, std::span<const Header> Found) {
    if (Found.empty())
      return;
    Header &Known = Meanings.try_emplace(Each.Name, Found[0]).first->second;
    if (Known.Identity != Found[0].Identity)
      Known = {};
  });
  for (const auto &[Name, File] : Meanings) {
    Expected<std::string> Raw = readFile(File.Identity);
    if (!Raw || *Raw == File.Text)
      continue;
    Job.Options.Headers.try_emplace(Name, File.Text);
    Job.Options.IncludeFolders.push_back(fs::path(File.Path).parent_path());
  }
}

Expected<std::string> expandIncludes(const SourceJob &Job) {
  Expander Whole(Job.Options);
  SE_TRY(Whole.expand({Job.FileName, {}, Job.Text}));
  return std::move(Whole.Output);
}

} // namespace streamexecutor::detail
