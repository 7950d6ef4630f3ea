#include "streamexecutor/array/Operators.h"

#include "Array/Apply.h"
#include "Array/Selection.h"
#include "streamexecutor/array/Elementwise.h"

namespace streamexecutor {

using namespace detail;

static const Array &update(std::string_view Operation, ScalarOp Op,
                           const Array &Target, ArrayOrScalar &Operand) {
  write(Operation, Target,
        Input::of(computeUpdate(Operation, Op, Target, Operand),
                  Target.getDType()));
  return Target;
}

const Array &Array::assign(ArrayOrScalar Source) const {
  write("assign", *this, toInput("assign", std::move(Source), getDType()));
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
  }                                                                            \
  void operator Symbol(SelectedArray &&A, ArrayOrScalar B) {                   \
    if (auto Last = ArrayAccess::takeSelection(A))                             \
      Last->update("operator" #Symbol, ScalarOp::Id, std::move(B));            \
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
