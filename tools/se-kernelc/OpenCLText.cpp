#include "OpenCLText.h"

#include <algorithm>
#include <set>

#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::kernelc {
namespace {

using llvm::StringRef;

struct Directive {
  /// From the # to the end of the last token.
  unsigned Begin = 0;
  unsigned End = 0;
  /// The first tokens after the #.
  StringRef Name, Argument;
  /// The text from the argument on.
  StringRef Rest;
};

struct Outline {
  std::vector<Directive> Directives;
  /// Whether including the file a second time adds nothing.
  bool IsGuarded = false;
  bool HasPragmaOnce = false;
};

bool hasIncludeGuard(const std::vector<Directive> &Directives) {
  if (Directives.size() < 3 || Directives[0].Name != "ifndef" ||
      Directives[1].Name != "define" ||
      Directives[0].Argument != Directives[1].Argument)
    return false;
  int Depth = 0;
  for (const Directive &Each : Directives) {
    if (Depth == 1 && Each.Name.starts_with("el"))
      return false;
    Depth += Each.Name.starts_with("if") ? 1 : 0;
    if (Each.Name == "endif" && --Depth == 0)
      return &Each == &Directives.back();
  }
  return false;
}

/// `Text` is followed by a NUL.
Outline findDirectives(StringRef Text) {
  clang::LangOptions Language;
  Language.LineComment = true;
  clang::Lexer Lexer({}, Language, Text.begin(), Text.begin(), Text.end());
  Outline Found;
  bool InDirective = false;
  bool StartsWithCode = false;
  bool EndsWithCode = false;
  clang::Token Token;
  for (Lexer.LexFromRawLexer(Token); Token.isNot(clang::tok::eof);
       Lexer.LexFromRawLexer(Token)) {
    unsigned End = Lexer.getCurrentBufferOffset();
    StringRef Spelling = Text.slice(End - Token.getLength(), End);
    if (Token.isAtStartOfLine())
      InDirective = Token.is(clang::tok::hash);
    EndsWithCode = !InDirective;
    StartsWithCode |= !InDirective && Found.Directives.empty();
    if (!InDirective)
      continue;
    if (Token.isAtStartOfLine()) {
      Found.Directives.emplace_back().Begin = End - Token.getLength();
    } else if (Directive &Last = Found.Directives.back(); Last.Name.empty()) {
      Last.Name = Spelling;
    } else {
      if (Last.Argument.empty())
        Last.Argument = Spelling;
      Last.Rest = Text.slice(Last.Argument.begin() - Text.begin(), End);
      Found.HasPragmaOnce |= Last.Name == "pragma" && Last.Rest == "once";
    }
    Found.Directives.back().End = End;
  }
  Found.IsGuarded =
      !StartsWithCode && !EndsWithCode && hasIncludeGuard(Found.Directives);
  return Found;
}

std::string getRealPath(const llvm::Twine &Path) {
  llvm::SmallString<256> Real;
  if (llvm::sys::fs::real_path(Path, Real) ||
      !llvm::sys::fs::is_regular_file(Real))
    return "";
  return Real.str().str();
}

class Inliner {
public:
  Inliner(const Options &Asked, const IncludeMap &Included,
          std::vector<std::string> &Dependencies)
      : Asked(Asked), Included(Included), Dependencies(Dependencies) {}

  std::string run() {
    for (StringRef Define : Asked.Defines) {
      auto [Name, Value] = Define.split('=');
      Out += ("#define " + Name + " " + (Define.contains('=') ? Value : "1") +
              "\n")
                 .str();
    }
    append(Asked.SourcePath);
    // The text is passed on as a C string; to a compiler, a NUL is a space.
    std::ranges::replace(Out, '\0', ' ');
    return std::move(Out);
  }

private:
  void append(const std::string &Path) {
    std::string Real = getRealPath(Path);
    auto Buffer = llvm::MemoryBuffer::getFile(Real);
    if (!Buffer || Settled.contains(Real))
      return;
    StringRef Text = (*Buffer)->getBuffer();
    Outline Found = findDirectives(Text);
    bool IsReadOnce = Found.IsGuarded || Found.HasPragmaOnce;
    // A file without a guard may include itself under other conditions.
    if (Open.count(Real) > (IsReadOnce ? 0 : 1))
      return;
    auto Opened = Open.insert(Real);
    Dependencies.push_back(Path);

    // Where the text is certain to be read, later copies can be left out.
    if (IsReadOnce)
      Settled.insert(Real);
    if (Found.HasPragmaOnce) {
      std::size_t Number = Guards.emplace(Real, Guards.size()).first->second;
      std::string Guard = "SE_INCLUDED_" + std::to_string(Number);
      Out += "#ifndef " + Guard + "\n#define " + Guard + "\n";
    }
    appendBody(Path, Real, Text, Found);
    Out += Found.HasPragmaOnce ? "\n\n#endif\n" : "\n\n";
    Open.erase(Opened);
  }

  void appendBody(const std::string &Path, const std::string &Real,
                  StringRef Text, const Outline &Found) {
    unsigned Copied = Text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    auto MarkLine = [&] {
      std::string Name = llvm::sys::path::filename(Path).str();
      std::ranges::replace_if(
          Name, [](char C) { return C == '"' || C == '\\' || C == '\n'; }, '_');
      Out += "#line " +
             std::to_string(Text.take_front(Copied).count('\n') + 1) + " \"" +
             Name + "\"\n";
    };
    MarkLine();

    // What a branch includes is not certain outside that branch.
    std::vector<std::set<std::string>> Outside;
    for (const Directive &Each : Found.Directives) {
      bool IsGuard = Found.IsGuarded && &Each == Found.Directives.data();
      if (Each.Name.starts_with("if") && !IsGuard) {
        Outside.push_back(Settled);
      } else if ((Each.Name.starts_with("el") || Each.Name == "endif") &&
                 !Outside.empty()) {
        Settled = Outside.back();
        if (Each.Name == "endif")
          Outside.pop_back();
      }

      std::string Target =
          Each.Name == "include" ? resolve(Path, Real, Each) : "";
      if (Target.empty() && (Each.Name != "pragma" || Each.Rest != "once"))
        continue;
      Out += Text.slice(Copied, Each.Begin);
      Copied = Each.End;
      if (!Target.empty()) {
        append(Target);
        MarkLine();
      }
    }
    Out += Text.substr(Copied);
  }

  /// Empty if there is no such file; the directive then stays as it is.
  std::string resolve(const std::string &Path, const std::string &Real,
                      const Directive &Include) const {
    if (auto It = Included.find({Real, Include.Begin}); It != Included.end())
      return It->second;
    bool IsQuoted = Include.Rest.starts_with('"');
    if (!IsQuoted && !Include.Rest.starts_with('<'))
      return "";
    StringRef Name =
        Include.Rest.drop_front().split(IsQuoted ? '"' : '>').first;
    std::vector<std::string> Folders = Asked.IncludeFolders;
    if (IsQuoted)
      Folders.insert(Folders.begin(), llvm::sys::path::parent_path(Path).str());
    for (const std::string &Folder : Folders) {
      llvm::SmallString<256> Candidate;
      if (!llvm::sys::path::is_absolute(Name))
        Candidate = Folder;
      llvm::sys::path::append(Candidate, Name);
      if (!getRealPath(Candidate).empty())
        return Candidate.str().str();
    }
    return "";
  }

  const Options &Asked;
  const IncludeMap &Included;
  std::vector<std::string> &Dependencies;
  std::string Out;
  std::multiset<std::string> Open;
  /// Guarded files that the device has surely read by this point.
  std::set<std::string> Settled;
  std::map<std::string, std::size_t> Guards;
};

} // namespace

std::string makeSelfContained(const Options &Asked, const IncludeMap &Included,
                              std::vector<std::string> &Dependencies) {
  return Inliner(Asked, Included, Dependencies).run();
}

} // namespace streamexecutor::kernelc
