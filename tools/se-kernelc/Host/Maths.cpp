#include <dlfcn.h>

#include <numbers>

#include "Host/Builtins.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace streamexecutor::kernelc::host {
namespace {

/// Those of the C library that only compute a number from numbers.
constexpr StringLiteral PureFunctions[] = {
    "acos", "acosh", "asin",  "asinh", "atan",      "atan2",     "atanh",
    "cbrt", "cos",   "cosh",  "erf",   "erfc",      "exp",       "exp10",
    "exp2", "expm1", "fdim",  "fmod",  "hypot",     "ilogb",     "j0",
    "j1",   "jn",    "ldexp", "log",   "log10",     "log1p",     "log2",
    "logb", "pow",   "sin",   "sinh",  "nextafter", "remainder", "scalbn",
    "tan",  "tanh",  "y0",    "y1",    "tgamma",    "yn"};

Intrinsic::ID findIntrinsic(StringRef Name) {
  return StringSwitch<Intrinsic::ID>(Name)
      .Case("ceil", Intrinsic::ceil)
      .Case("copysign", Intrinsic::copysign)
      .Case("fabs", Intrinsic::fabs)
      .Case("floor", Intrinsic::floor)
      .Case("fma", Intrinsic::fma)
      .Case("fmax", Intrinsic::maxnum)
      .Case("fmin", Intrinsic::minnum)
      .Case("mad", Intrinsic::fmuladd)
      .Cases("rint", "nearbyint", Intrinsic::rint)
      .Case("round", Intrinsic::round)
      .Case("sqrt", Intrinsic::sqrt)
      .Case("trunc", Intrinsic::trunc)
      .Default(Intrinsic::not_intrinsic);
}

/// Takes a function's name without the "f" of its float version, and gives null
/// for one that it does not know.
class RealMaths {
public:
  explicit RealMaths(Builder &B) : B(B) {}

  Value *emit(StringRef Name, Type *Result, Operands Args) {
    if (Intrinsic::ID Which = findIntrinsic(Name))
      return B.CreateIntrinsic(Result, Which, Args);
    if (is_contained(PureFunctions, Name))
      return callPure(getSymbol(Name, Args), Result, Args);
    if (Name == "frexp" || Name == "modf" || Name == "remquo")
      return emitLibraryCall(B, getSymbol(Name, Args), Result, Args);
    if (Name == "lgamma") // The plain one writes a global variable.
      return emitLibraryCall(
          B, getSymbol(Name, Args) + "_r", Result,
          {Args[0], Builder(&B.GetInsertBlock()->getParent()->front().front())
                        .CreateAlloca(B.getInt32Ty())});
    if (Name == "llrint" || Name == "llround")
      return B.CreateIntrinsic(Result, Intrinsic::fptosi_sat,
                               {call(Name.drop_front(2), {Args[0]})});
    if (Name.consume_front("sincos")) {
      B.CreateStore(call(("sin" + Name).str(), {Args[0]}), Args[1]);
      return B.CreateStore(call(("cos" + Name).str(), {Args[0]}), Args[2]);
    }
    return Result->isFloatingPointTy() ? compose(Name, Args) : nullptr;
  }

private:
  static std::string getSymbol(StringRef Name, Operands Args) {
    bool IsFloat =
        any_of(Args, [](Value *V) { return V->getType()->isFloatTy(); });
    return Name.str() + (IsFloat ? "f" : "");
  }

  static Value *number(Value *Like, double X) {
    return ConstantFP::get(Like->getType(), X);
  }

  Value *call(StringRef Name, Operands Args) {
    return emit(Name, Args[0]->getType(), Args);
  }

  Value *callPure(const Twine &Symbol, Type *Result, Operands Args) {
    CallInst *Call = emitLibraryCall(B, Symbol, Result, Args);
    if (Function *F = Call->getCalledFunction()) {
      F->setDoesNotAccessMemory();
      F->setWillReturn();
      F->setSpeculatable();
    }
    return Call;
  }

  Value *widen(Value *X) { return B.CreateFPExt(X, B.getDoubleTy()); }
  Value *times(Value *X, double Y) { return B.CreateFMul(X, number(X, Y)); }

  /// Reduces exactly to a quarter turn, so that zeros are exact.
  Value *turn(Value *X, bool IsCosine) {
    Value *R = B.CreateFSub(X, times(call("rint", {times(X, 0.5)}), 2));
    Value *Size = call("fabs", {R});
    Value *Folded =
        IsCosine
            ? B.CreateFSub(number(X, 0.5), Size)
            : call("copysign",
                   {call("fmin", {Size, B.CreateFSub(number(X, 1), Size)}), R});
    return call("sin", {times(Folded, std::numbers::pi)});
  }

  Value *compose(StringRef Name, Operands Args) {
    Value *X = Args[0];
    Type *T = X->getType();
    if (!T->isFloatingPointTy())
      return nullptr;
    if (Name == "fdivide" || Name == "divide")
      return B.CreateFDiv(X, Args[1]);
    if (Name == "recip")
      return B.CreateFDiv(number(X, 1), X);
    if (is_contained({"rsqrt", "rcbrt", "rhypot", "rnorm3d", "rnorm4d"}, Name))
      return B.CreateFDiv(number(X, 1), call(Name.drop_front(), Args));
    if (Name == "norm3d" || Name == "norm4d") {
      for (Value *Other : Args.drop_front())
        X = call("hypot", {X, Other});
      return X;
    }
    Value *Wide = composeWide(Name, widen(X), Args);
    return Wide ? B.CreateFPTrunc(Wide, T) : nullptr;
  }

  /// Those that would lose digits if they were computed as floats.
  Value *composeWide(StringRef Name, Value *X, Operands Args) {
    Type *T = X->getType();
    if (Name == "sinpi" || Name == "cospi")
      return turn(X, Name == "cospi");
    if (Name == "powi")
      return call("pow", {X, B.CreateSIToFP(Args[1], T)});
    if (Name == "erfinv")
      return callPure("seHostErfInverse", T, {X});
    if (Name == "erfcinv")
      return callPure("seHostErfcInverse", T, {X});
    if (Name == "erfcx")
      return callPure("seHostScaledErfc", T, {X});
    if (Name == "normcdf")
      return times(call("erfc", {times(X, -1 / std::numbers::sqrt2)}), 0.5);
    if (Name == "normcdfinv")
      return times(call("erfcinv", {times(X, 2)}), -std::numbers::sqrt2);
    return nullptr;
  }

  Builder &B;
};

Value *emitIntegerMaths(Builder &B, StringRef Name, Operands Args) {
  if (Name == "abs" || Name == "llabs")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, Args[0], B.getFalse());
  auto Which = StringSwitch<Intrinsic::ID>(Name)
                   .Cases("min", "llmin", Intrinsic::smin)
                   .Cases("max", "llmax", Intrinsic::smax)
                   .Cases("umin", "ullmin", Intrinsic::umin)
                   .Cases("umax", "ullmax", Intrinsic::umax)
                   .Default(Intrinsic::not_intrinsic);
  return Which ? B.CreateBinaryIntrinsic(Which, Args[0], Args[1]) : nullptr;
}

/// Serves the functions of floats or doubles alone; libclc has the rest.
Value *emitOpenCLMaths(Builder &B, StringRef Symbol, Type *Result,
                       Operands Args) {
  std::size_t Length = 0;
  Type *Element = Result->getScalarType();
  if (Symbol.consumeInteger(10, Length) ||
      !(Element->isFloatTy() || Element->isDoubleTy()) ||
      any_of(Args, [&](Value *V) { return V->getType() != Result; }))
    return nullptr;
  StringRef Name = Symbol.take_front(Length);
  if (!Name.consume_front("native_"))
    Name.consume_front("half_");
  if (Result->isVectorTy() && !findIntrinsic(Name))
    return nullptr;
  return RealMaths(B).emit(Name, Result, Args);
}

} // namespace

Value *emitMaths(Builder &B, StringRef Symbol, Type *Result,
                 Operands Arguments) {
  if (Arguments.empty())
    return nullptr;
  if (Symbol.consume_front("_Z"))
    return emitOpenCLMaths(B, Symbol, Result, Arguments);
  if (!Symbol.consume_front("__nv_"))
    return nullptr;
  Symbol.consume_front("fast_");
  if (any_of(Arguments, [](Value *V) { return V->getType()->isFloatTy(); }))
    Symbol.consume_back("f");
  if (Value *Found = emitIntegerMaths(B, Symbol, Arguments))
    return Found;
  return RealMaths(B).emit(Symbol, Result, Arguments);
}

void offerVectorMaths(Function &F) {
  // Each version of glibc has more of them.
  static void *Library = dlopen("libmvec.so.1", RTLD_LAZY);
  Module &M = *F.getParent();
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    Type *T = I.getType();
    if (!Library || !Callee || !Callee->doesNotAccessMemory() ||
        !(T->isFloatTy() || T->isDoubleTy()))
      continue;
    StringRef Name = Callee->getName();
    unsigned Lanes = T->isFloatTy() ? 8 : 4;
    std::string Shape =
        ("N" + Twine(Lanes) + std::string(Call->arg_size(), 'v') + "_" + Name)
            .str();
    std::string Symbol = "_ZGVd" + Shape;
    if (!dlsym(Library, Symbol.c_str()))
      continue;
    Type *Vector = FixedVectorType::get(T, Lanes);
    SmallVector<Type *> Parameters(Call->arg_size(), Vector);
    M.getOrInsertFunction(
        Symbol, FunctionType::get(Vector, Parameters, false),
        AttributeList::get(M.getContext(), Callee->getAttributes().getFnAttrs(),
                           {}, {}));
    Call->addFnAttr(Attribute::get(M.getContext(),
                                   "vector-function-abi-variant",
                                   "_ZGV_LLVM_" + Shape + "(" + Symbol + ")"));
  }
}

} // namespace streamexecutor::kernelc::host
