#include "Host/Regions.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace streamexecutor::kernelc::host {
namespace {

/// Each may double the loop's code.
constexpr unsigned MostGuards = 8;

/// Finds comparisons of `x + a` with `b`, where neither `a` nor `b` changes in
/// a loop over x. All arithmetic wraps, as the kernel's may.
class GuardSplitter {
public:
  GuardSplitter(const ThreadLoop &Threads, Loop &L)
      : Threads(Threads), L(L), B(Threads.End),
        Begin(Threads.X->getIncomingValue(0)) {}

  void run() {
    SetVector<Value *> Conditions;
    for (BasicBlock *BB : L.blocks())
      if (auto *Branch = dyn_cast<BranchInst>(BB->getTerminator());
          Branch && Branch->isConditional() && BB != L.getLoopLatch())
        Conditions.insert(Branch->getCondition());
    Spare = B.CreateSub(B.CreateSub(Threads.End->getOperand(0), Begin),
                        B.getInt32(1));
    unsigned Count = 0;
    for (std::size_t I = 0; I < Conditions.size() && Count < MostGuards; ++I) {
      auto *Test = dyn_cast<Instruction>(Conditions[I]);
      if (!Test || !L.contains(Test) || !Test->getType()->isIntegerTy(1))
        continue;
      if (auto *Compare = dyn_cast<ICmpInst>(Test))
        Count += split(*Compare);
      else if (isa<BinaryOperator, SelectInst, FreezeInst>(Test))
        Conditions.insert(Test->value_op_begin(), Test->value_op_end());
    }
    if (Count)
      Threads.End->setOperand(
          0, B.CreateAdd(B.CreateAdd(Begin, Spare), B.getInt32(1)));
  }

private:
  /// 0 or 1 if the value rises by that much with x; else -1.
  int getSlope(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (V == Threads.X)
      return 1;
    if (!I || !L.contains(I))
      return 0;
    if (auto [It, IsNew] = Slopes.try_emplace(V, -1); !IsNew)
      return It->second;
    if (isa<PHINode>(I) || I->mayReadOrWriteMemory() ||
        !isSafeToSpeculativelyExecute(I))
      return -1;
    int Sum = 0;
    for (Value *Operand : I->operands()) {
      int Slope = getSlope(Operand);
      if (Slope < 0)
        return -1;
      Sum += Slope;
    }
    bool Keeps =
        isa<SExtInst, ZExtInst, TruncInst>(I) ||
        I->getOpcode() == Instruction::Add ||
        (I->getOpcode() == Instruction::Sub && getSlope(I->getOperand(0)) == 1);
    return Slopes[V] = Sum == 0 || (Sum == 1 && Keeps) ? Sum : -1;
  }

  /// Computes a value for the loop's first thread, which may not get to it.
  Value *getAtBegin(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (V == Threads.X)
      return Begin;
    if (!I || !L.contains(I))
      return V;
    if (Value *Known = Copies.lookup(V))
      return Known;
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand = getAtBegin(Operand);
    Copy->dropPoisonGeneratingAnnotations();
    Copy->dropUBImplyingAttrsAndMetadata();
    if (isa<SExtInst, ZExtInst>(I) && getSlope(I) == 1)
      stopAtWrap(Copy->getOperand(0), isa<SExtInst>(I));
    return Copies[V] = B.Insert(Copy);
  }

  /// Ends the loop before a rising value next becomes `Bound`.
  void stopAt(Value *Rising, Value *Bound) {
    Type *T = Rising->getType();
    Value *Steps = B.CreateFreeze(
        B.CreateSub(B.CreateSub(Bound, Rising), ConstantInt::get(T, 1)));
    Type *Wide = T->getIntegerBitWidth() > 32 ? T : Spare->getType();
    Spare = B.CreateTrunc(B.CreateBinaryIntrinsic(Intrinsic::umin,
                                                  B.CreateZExt(Spare, Wide),
                                                  B.CreateZExt(Steps, Wide)),
                          Spare->getType());
  }

  void stopAtWrap(Value *Rising, bool IsSigned) {
    unsigned Bits = Rising->getType()->getIntegerBitWidth();
    stopAt(Rising, B.getInt(IsSigned ? APInt::getSignedMinValue(Bits)
                                     : APInt::getZero(Bits)));
  }

  bool split(ICmpInst &Compare) {
    Value *Left = Compare.getOperand(0);
    Value *Right = Compare.getOperand(1);
    CmpInst::Predicate Relation = Compare.getPredicate();
    if (getSlope(Right) == 1) {
      std::swap(Left, Right);
      Relation = Compare.getSwappedPredicate();
    }
    if (getSlope(Left) != 1 || getSlope(Right) != 0)
      return false;
    Left = getAtBegin(Left);
    Right = getAtBegin(Right);
    bool IsEquality = Compare.isEquality();
    bool ChangesAtBound = ICmpInst::isLT(Relation) || ICmpInst::isGE(Relation);
    if (IsEquality || ChangesAtBound)
      stopAt(Left, Right);
    if (!ChangesAtBound)
      stopAt(Left, B.CreateAdd(Right, ConstantInt::get(Right->getType(), 1)));
    if (!IsEquality)
      stopAtWrap(Left, Compare.isSigned());
    Compare.replaceAllUsesWith(
        B.CreateFreeze(B.CreateICmp(Relation, Left, Right)));
    return true;
  }

  const ThreadLoop &Threads;
  Loop &L;
  Builder B;
  Value *Begin;
  /// How many threads after the first the loop may run.
  Value *Spare = nullptr;
  DenseMap<Value *, int> Slopes;
  DenseMap<Value *, Value *> Copies;
};

} // namespace

void splitAtGuards(Function &F, ArrayRef<ThreadLoop> Loops) {
  DominatorTree Tree(F);
  LoopInfo Info(Tree);
  for (const ThreadLoop &Threads : Loops)
    GuardSplitter(Threads, *Info.getLoopFor(Threads.X->getParent())).run();
}

} // namespace streamexecutor::kernelc::host
