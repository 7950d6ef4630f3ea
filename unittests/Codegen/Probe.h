/// \file
/// Builds one kernel that has many results, and checks them all.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "Codegen/Builder.h"
#include "Reference.h"
#include "TestSupport.h"

namespace streamexecutor::test {

using detail::CodeTarget;
using detail::KernelCompiler;
using detail::ir::MemoryId;
using detail::ir::Value;

/// Each thread is a row. A value's lanes are numbered on from row to row, so
/// lane L of row R is item `R * Lanes + L`.
class Probe {
public:
  static constexpr std::size_t Rows = 512;

  explicit Probe(const CodeTarget &Target);

  /// This thread's row, as an I32.
  Value getRow() const { return Row; }
  Value makeInput(detail::ir::Type Of,
                  const std::function<Bits(std::size_t Item)> &Get);
  void expect(std::string Label, Value V,
              const std::function<Outcome(std::size_t Item)> &Get,
              unsigned Ulps = 0);

  /// Passes a value in a new argument word.
  Value makeWord(Bits Content);
  /// Adds to the buffer that all memories view. Gives the offset, a multiple of
  /// 16 bytes.
  std::size_t append(const std::string &Bytes);
  MemoryId view(detail::ir::Memory Description, std::size_t Offset);

  detail::ir::Function finish() { return B.finish("probe"); }
  /// Finishes, compiles, launches and checks.
  void run(const Device &On, KernelCompiler &Compiler);

  detail::ir::Builder B;

private:
  struct Check {
    std::string Label;
    Scalar Of;
    unsigned Ulps;
    /// Of the first row's result, in 64-bit words.
    std::size_t Start;
    std::vector<Outcome> Wanted;
  };

  std::string Buffer;
  std::vector<Bits> Words;
  std::vector<Check> Checks;
  Value Row;
  MemoryId Inputs;
  MemoryId Results;
};

/// Fails if the device's compiler is left out of the build or not installed.
Error checkCompiler(const Device &On);

/// If that fails, calls skipUnlessRequired and gives false.
bool requireCompiler(std::string_view PlatformName, std::size_t Index = 0);

/// A fixture whose tests need the device's compiler.
class CompilerTest : public DeviceTest {
protected:
  void SetUp() override;
  KernelCompiler &compiler() const;
};

void probeExactOperations(Probe &P);
void probeLibraryFunctions(Probe &P);
void probeConversions(Probe &P);
void probeShortFloats(Probe &P);
void probeConstants(Probe &P);
void probeMemory(Probe &P);
void probeLanesAndControl(Probe &P);
void probeGroups(Probe &P);

} // namespace streamexecutor::test
