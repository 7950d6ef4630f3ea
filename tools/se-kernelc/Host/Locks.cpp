#include "Host/Locks.h"

#include "Host/Builtins.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace streamexecutor::kernelc::host {
namespace {

/// Null unless this is a load, a store or an atomic update.
const Value *getAddress(const Instruction &I) {
  const Value *Address = isa<AtomicRMWInst, AtomicCmpXchgInst>(I)
                             ? I.getOperand(0)
                             : getLoadStorePointerOperand(&I);
  return Address ? Address->stripPointerCasts() : nullptr;
}

const Value *stripBitCasts(const Value *V) {
  while (const auto *Cast = dyn_cast<BitCastInst>(V))
    V = Cast->getOperand(0);
  return V;
}

/// Whether the loop repeats only if the swap fails, and then expects what is in
/// memory now. Such a loop ends without help from any other thread.
bool isLockFreeRetry(const AtomicCmpXchgInst &Swap, const Loop &L) {
  auto IsResult = [&](const Value *V) {
    const auto *Part = dyn_cast<ExtractValueInst>(stripBitCasts(V));
    return Part && Part->getAggregateOperand() == &Swap;
  };
  const Value *Expected = stripBitCasts(Swap.getCompareOperand());
  const Value *Next = Expected;
  if (const auto *Phi = dyn_cast<PHINode>(Expected);
      Phi && Phi->getParent() == L.getHeader())
    Next = stripBitCasts(Phi->getIncomingValueForBlock(L.getLoopLatch()));
  if (const auto *Choice = dyn_cast<SelectInst>(Next);
      Choice && IsResult(Choice->getCondition()))
    Next = Choice->getFalseValue();
  const auto *Reload = dyn_cast<LoadInst>(Next);
  if (!IsResult(Next) && !(Reload && L.contains(Reload) &&
                           getAddress(*Reload) == getAddress(Swap)))
    return false;
  return any_of(L.blocks(), [&](const BasicBlock *BB) {
    const auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
    if (!Branch || !Branch->isConditional() || !L.isLoopExiting(BB) ||
        (BB != Swap.getParent() && BB != L.getLoopLatch()))
      return false;
    const auto *Test = dyn_cast<CmpInst>(Branch->getCondition());
    return Test ? all_of(Test->operands(),
                         [&](const Value *V) {
                           return IsResult(V) || stripBitCasts(V) == Expected;
                         })
                : IsResult(Branch->getCondition());
  });
}

/// Whether a thread can leave the loop from here, other than by failing.
bool leaves(const BasicBlock *BB, const Loop &L) {
  return any_of(successors(BB), [&](const BasicBlock *Next) {
    return !L.contains(Next) && !isa<UnreachableInst>(Next->getTerminator());
  });
}

bool decidesExit(const Instruction &Read, const Loop &L,
                 const DominatorTree &Tree) {
  SetVector<const Instruction *> Affected;
  Affected.insert(&Read);
  for (std::size_t Next = 0; Next < Affected.size(); ++Next) {
    const Instruction *I = Affected[Next];
    for (const User *U : I->users())
      if (L.contains(cast<Instruction>(U)))
        Affected.insert(cast<Instruction>(U));
    if (!I->isTerminator())
      continue;
    if (leaves(I->getParent(), L))
      return true;
    for (const BasicBlock *BB : L.blocks()) {
      if (!Tree.properlyDominates(I->getParent(), BB))
        continue;
      if (leaves(BB, L) && !Tree.dominates(BB, L.getLoopLatch()))
        return true;
      for (const PHINode &Phi : BB->phis())
        Affected.insert(&Phi);
    }
  }
  return false;
}

/// A loop that stores in every iteration is working, as on a queue's items.
bool mayIdle(const Loop &L, const DominatorTree &Tree) {
  return none_of(L.blocks(), [&](const BasicBlock *BB) {
    return Tree.dominates(BB, L.getLoopLatch()) &&
           any_of(*BB, isVisibleVolatileStore);
  });
}

bool spinsOn(const Instruction &I, const Loop &L, const DominatorTree &Tree) {
  if (!(I.isAtomic() || I.isVolatile()) || I.use_empty() || !getAddress(I))
    return false;
  const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I);
  return !(Swap && isLockFreeRetry(*Swap, L)) && decidesExit(I, L, Tree);
}

void addCriticalSection(const Instruction &Acquire, InstructionSet &Critical) {
  SetVector<const Instruction *> Held;
  Held.insert(&Acquire);
  for (std::size_t Next = 0; Next < Held.size(); ++Next) {
    const Instruction *I = Held[Next];
    bool Releases = I != &Acquire && !isa<LoadInst>(I) && I->use_empty() &&
                    getAddress(*I) == getAddress(Acquire);
    if (Releases || getWait(*I) == Barrier)
      continue;
    if (!I->isTerminator())
      Held.insert(I->getNextNode());
    else
      for (const BasicBlock *BB : successors(I))
        Held.insert(&BB->front());
  }
  Critical.insert(Held.begin(), Held.end());
}

} // namespace

bool isVisibleVolatileStore(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && Store->isVolatile() &&
         !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
}

InstructionSet findCriticalSections(const LoopInfo &Loops,
                                    const DominatorTree &Tree) {
  InstructionSet Critical;
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (mayIdle(*L, Tree))
      for (const BasicBlock *BB : L->blocks())
        for (const Instruction &I : *BB)
          if (spinsOn(I, *L, Tree))
            addCriticalSection(I, Critical);
  return Critical;
}

} // namespace streamexecutor::kernelc::host
