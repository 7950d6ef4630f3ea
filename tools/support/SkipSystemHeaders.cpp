/// \file
/// A plugin that keeps clang-tidy's checks out of system headers. It would
/// otherwise spend most of its time there, on findings that it then discards.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

class ScopeLimiter : public clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext &Context) override {
    const clang::SourceManager &Sources = Context.getSourceManager();
    std::vector<clang::Decl *> Own;
    for (clang::Decl *Each : Context.getTranslationUnitDecl()->noload_decls())
      if (!Each->isImplicit() && !Sources.isInSystemHeader(Each->getLocation()))
        Own.push_back(Each);
    Context.setTraversalScope(Own);
  }
};

class SkipSystemHeaders : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance & /*Compiler*/,
                    llvm::StringRef /*File*/) override {
    return std::make_unique<ScopeLimiter>();
  }
  bool ParseArgs(const clang::CompilerInstance & /*Compiler*/,
                 const std::vector<std::string> & /*Arguments*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<SkipSystemHeaders>
    Registration("skip-system-headers", "Checks only the project's own code");

} // namespace
