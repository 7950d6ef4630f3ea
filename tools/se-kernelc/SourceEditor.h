/// \file
/// Takes declarations that Clang cannot compile out of a CUDA file, so that the
/// kernels that do not need them can still be compiled for the host.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace streamexecutor::kernelc {

/// Bytes of one of the user's files. For a macro's product: the macro's use.
struct Place {
  /// Null for anywhere else. The string is a key of SourceEditor::Texts.
  const std::string *File = nullptr;
  unsigned Begin = 0;
  unsigned End = 0;

  bool contains(const Place &Other) const {
    return File == Other.File && Begin <= Other.Begin && Other.Begin < End;
  }
};

/// A token after preprocessing, told apart as far as finding the ends of
/// declarations needs.
struct Lexeme {
  enum class Class : std::uint8_t {
    Other,
    OpenBrace,
    CloseBrace,
    OpenParenthesis,
    CloseParenthesis,
    Semicolon,
    Less,
    Namespace,
    String,
    Struct
  };

  Class Kind = Class::Other;
  Place Where;
};

class SourceEditor {
public:
  /// The user's files by path, as edited so far. Offsets never change.
  std::map<std::string, std::string> Texts;

  /// Blanks the outermost declarations that hold the errors. False if one is in
  /// no declaration, or in one whose loss could change the meaning of others.
  bool removeDeclarations(const std::vector<Lexeme> &Tokens,
                          const std::vector<Place> &Errors);

  bool wasRemoved(const Place &Where) const;
  /// Whether one declaration that was removed held both.
  bool wereRemovedTogether(const Place &One, const Place &Other) const;

private:
  void blank(const Lexeme *First, const Lexeme *Last);

  std::vector<Place> Removed;
};

} // namespace streamexecutor::kernelc
