#include "streamexecutor/array/Operators.h"

#include "Array/Apply.h"
#include "Array/Promotion.h"
#include "Support/Errors.h"
#include "streamexecutor/array/Elementwise.h"

namespace streamexecutor {

using namespace detail;

namespace {

Error checkUpdate(const Array &Target, const Array &Result) {
  if (!canCastSameKind(Result.getDType(), Target.getDType()))
    return invalidArgument("the result is ", getName(Result.getDType()),
                           ", which an array of ", getName(Target.getDType()),
                           " cannot take in place; convert it with astype");
  if (peekShape(Result) != peekShape(Target))
    return invalidArgument("the result has shape ", format(peekShape(Result)),
                           ", but the destination has ",
                           format(peekShape(Target)));
  return Error::success();
}

const Array &update(std::string_view Operation, ScalarOp Op,
                    const Array &Target, ArrayOrScalar &Operand) {
  ArrayOrScalar Old(Target);
  Array Result = apply(Operation, Op, {&Old, &Operand});
  if (Error Failure = Result.getStatus())
    refuseWrite(Target, Failure);
  else if (Error Misfit = checkUpdate(Target, Result))
    refuseWrite(Target, withContext(Operation, Misfit));
  else
    write(Operation, Target, Input::of(std::move(Result), Target.getDType()));
  return Target;
}

} // namespace

const Array &Array::assign(ArrayOrScalar Source) const {
  DType Type = getDType();
  if (Array *Elements = ArrayAccess::getArray(Source))
    write("assign", *this, Input::of(std::move(*Elements), Type));
  else if (auto Bits = toConstant(ArrayAccess::getScalar(Source), Type))
    write("assign", *this, Input::constant(*Bits, Type));
  else
    refuseWrite(*this, withContext("assign", Bits.takeError()));
  return *this;
}

Array operator+(Array X) { return positive(std::move(X)); }
Array operator-(Array X) { return negative(std::move(X)); }
Array operator~(Array X) { return bitwiseInvert(std::move(X)); }

#define SE_OPERATOR(Symbol, Function)                                          \
  Array operator Symbol(Array A, Array B) {                                    \
    return Function(std::move(A), std::move(B));                               \
  }                                                                            \
  Array operator Symbol(Array A, const Scalar &B) {                            \
    return Function(std::move(A), B);                                          \
  }                                                                            \
  Array operator Symbol(const Scalar &A, Array B) {                            \
    return Function(A, std::move(B));                                          \
  }
#define SE_COMPOUND_OPERATOR(Symbol, Id)                                       \
  const Array &operator Symbol(const Array & A, ArrayOrScalar B) {             \
    return update("operator" #Symbol, ScalarOp::Id, A, B);                     \
  }

SE_OPERATOR(+, add)
SE_OPERATOR(-, subtract)
SE_OPERATOR(*, multiply)
SE_OPERATOR(/, divide)
SE_OPERATOR(%, remainder)
SE_OPERATOR(&, bitwiseAnd)
SE_OPERATOR(|, bitwiseOr)
SE_OPERATOR(^, bitwiseXor)
SE_OPERATOR(<<, bitwiseLeftShift)
SE_OPERATOR(>>, bitwiseRightShift)
SE_OPERATOR(==, equal)
SE_OPERATOR(!=, notEqual)
SE_OPERATOR(<, less)
SE_OPERATOR(<=, lessEqual)
SE_OPERATOR(>, greater)
SE_OPERATOR(>=, greaterEqual)

SE_COMPOUND_OPERATOR(+=, Add)
SE_COMPOUND_OPERATOR(-=, Subtract)
SE_COMPOUND_OPERATOR(*=, Multiply)
SE_COMPOUND_OPERATOR(/=, Divide)
SE_COMPOUND_OPERATOR(%=, Remainder)
SE_COMPOUND_OPERATOR(&=, BitwiseAnd)
SE_COMPOUND_OPERATOR(|=, BitwiseOr)
SE_COMPOUND_OPERATOR(^=, BitwiseXor)
SE_COMPOUND_OPERATOR(<<=, LeftShift)
SE_COMPOUND_OPERATOR(>>=, RightShift)

} // namespace streamexecutor
