#include "SourceEditor.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace streamexecutor::kernelc {
namespace {

using enum Lexeme::Class;
using Declaration = std::span<const Lexeme>;

/// Whether a brace after these tokens is a namespace's or `extern "C"`'s.
bool opensScope(Declaration Head) {
  return (Head.size() == 2 && Head[1].Kind == String) ||
         std::ranges::find(Head, Namespace, &Lexeme::Kind) != Head.end();
}

/// Cuts the tokens after each outermost semicolon and closing brace.
std::vector<Declaration> split(Declaration Tokens) {
  std::vector<Declaration> Declarations;
  std::size_t Start = 0;
  int Depth = 0;
  for (std::size_t I = 0; I < Tokens.size(); ++I) {
    Lexeme::Class Kind = Tokens[I].Kind;
    if (Depth == 0 &&
        (Kind == CloseBrace ||
         (Kind == OpenBrace && opensScope(Tokens.subspan(Start, I - Start))))) {
      Start = I + 1;
      continue;
    }
    if (Kind == OpenBrace || Kind == OpenParenthesis)
      ++Depth;
    else if (Kind == CloseBrace || Kind == CloseParenthesis)
      Depth = std::max(Depth - 1, 0);
    if (Depth == 0 && (Kind == CloseBrace || Kind == Semicolon)) {
      Declarations.push_back(Tokens.subspan(Start, I + 1 - Start));
      Start = I + 1;
    }
  }
  return Declarations;
}

/// Without `struct Name<...>`, its users would silently get the primary
/// template.
bool isSpecialization(Declaration Tokens) {
  for (std::size_t I = 0; I + 2 < Tokens.size(); ++I) {
    if (Tokens[I].Kind == OpenBrace)
      break;
    if (Tokens[I].Kind == Struct && Tokens[I + 2].Kind == Less)
      return true;
  }
  return false;
}

void blankBytes(std::string &Text, std::size_t Begin, std::size_t End) {
  for (char &C : std::span(Text).subspan(Begin, End - Begin))
    if (C != '\n' && C != '\r')
      C = ' ';
}

/// `#pragma unroll` and its like cannot outlive the statement that follows.
void blankPragmas(std::string &Text, std::size_t Begin, std::size_t End) {
  std::string_view Gap = std::string_view(Text).substr(0, End);
  for (std::size_t At = Gap.find('#', Begin); At < End;
       At = Gap.find('#', At + 1)) {
    std::size_t Word = std::min(Gap.find_first_not_of(" \t", At + 1), End);
    if (Gap.substr(Word).starts_with("pragma"))
      blankBytes(Text, At,
                 std::min({Gap.find('\n', At), Gap.find("/*", At),
                           Gap.find("*/", At), End}));
  }
}

} // namespace

bool SourceEditor::removeDeclarations(const std::vector<Lexeme> &Tokens,
                                      const std::vector<Place> &Errors) {
  std::vector<Declaration> Declarations = split(Tokens);
  for (const Place &Error : Errors) {
    if (wasRemoved(Error))
      continue;
    auto Holder = std::ranges::find_if(Declarations, [&](Declaration Found) {
      Place Whole = Found.front().Where;
      Whole.End = Found.back().Where.End;
      return Whole.File == Found.back().Where.File && Whole.contains(Error);
    });
    if (Holder == Declarations.end() || isSpecialization(*Holder))
      return false;
    blank(&Holder->front(), &Holder->back());
  }
  return true;
}

bool SourceEditor::wasRemoved(const Place &Where) const {
  return wereRemovedTogether(Where, Where);
}

bool SourceEditor::wereRemovedTogether(const Place &One,
                                       const Place &Other) const {
  return std::ranges::any_of(Removed, [&](const Place &Gone) {
    return Gone.contains(One) && Gone.contains(Other);
  });
}

void SourceEditor::blank(const Lexeme *First, const Lexeme *Last) {
  for (const Lexeme *Token = First; Token <= Last; ++Token) {
    const Place &Here = Token->Where;
    std::string &Text = Texts[*Here.File];
    blankBytes(Text, Here.Begin, Here.End);
    if (Token != Last && Token[1].Where.File == Here.File)
      blankPragmas(Text, Here.End, Token[1].Where.Begin);
  }
  Removed.push_back({First->Where.File, First->Where.Begin, Last->Where.End});
}

} // namespace streamexecutor::kernelc
