/// \file
/// Replaces what only a GPU has: by generic code, by calls of the C library and
/// of libstreamexecutor, and by two kinds of marker for later steps.

#pragma once

#include <cstdint>
#include <optional>

#include "llvm/IR/IRBuilder.h"

namespace streamexecutor::kernelc::host {

using Builder = llvm::IRBuilder<>;
using Operands = llvm::ArrayRef<llvm::Value *>;

inline constexpr unsigned SharedAddressSpace = 3;
/// Marks the declarations that a program will find when it is linked.
inline constexpr llvm::StringLiteral LinkableAttribute = "se-linkable";
/// A shared variable: the block's detail::HostExchange.
inline constexpr llvm::StringLiteral ExchangeName = "se.exchange";

/// The first kind of marker reads one of these plus an axis. The last three are
/// in the order of detail::HostBlockFrame.
enum Position : std::uint8_t {
  ThreadIndex = 0,
  BlockSize = 3,
  GridSize = 6,
  BlockIndex = 9
};

llvm::Value *emitPosition(Builder &B, unsigned Which);
llvm::Value *emitLinearThreadIndex(Builder &B);
std::optional<unsigned> getPosition(const llvm::Value &V);

/// Reads a field of the detail::HostBlockFrame that the function takes.
llvm::LoadInst *loadFromFrame(Builder &B, llvm::Type *T, std::size_t Offset);
/// Reads a position other than the thread's index from there.
llvm::Value *loadPosition(Builder &B, unsigned Which);

/// The second kind is a place where a thread waits for others. Its code is a
/// detail::HostCollective or one of these.
enum WaitCode : std::uint8_t { Barrier = 254, Yield = 255 };

void emitWait(Builder &B, unsigned Code);
std::optional<unsigned> getWait(const llvm::Value &V);

/// Calls a function of the C library or of libstreamexecutor.
llvm::CallInst *emitLibraryCall(Builder &B, const llvm::Twine &Name,
                                llvm::Type *Result, Operands Arguments);

/// The value of a call of one of libdevice's or OpenCL's arithmetic functions,
/// named by its symbol; null if it is unknown. A function without a result
/// gives its last store.
llvm::Value *emitMaths(Builder &B, llvm::StringRef Symbol, llvm::Type *Result,
                       Operands Arguments);

/// Lets the vectoriser call the AVX2 functions of glibc's libmvec, which comes
/// with libm.
void offerVectorMaths(llvm::Function &F);

/// Leaves the calls of built-ins that the host does not have.
void lowerBuiltins(llvm::Module &M);

} // namespace streamexecutor::kernelc::host
