#include "NumPy/Comparison.h"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "Executor/DTypes.h"

namespace streamexecutor::test {
namespace {

using Number = std::complex<double>;
using Batch = std::vector<const Case *>;

template <typename T> std::vector<T> widen(const HostArray &Source) {
  std::vector<T> Result(Source.Count);
  detail::convertElements(Source.Bytes.data(), Source.Type, Result.data(),
                          getDType<T>(), Source.Count);
  return Result;
}

double getUlp(DType Type, double Size) {
  auto Of = [&](int Fraction, int MinExponent) {
    return std::ldexp(1, std::max(std::ilogb(Size), MinExponent) - Fraction);
  };
  switch (detail::getPartType(Type)) {
  case DType::Float16:
    return Of(10, -14);
  case DType::BFloat16:
    return Of(7, -126);
  case DType::Float32:
    return Of(23, -126);
  default:
    return Of(52, -1022);
  }
}

/// In units of the last place of the larger part.
double measureError(const Case &C, Number Found, Number Wanted, bool Signs) {
  std::pair<double, double> Parts[] = {{Found.real(), Wanted.real()},
                                       {Found.imag(), Wanted.imag()}};
  double Size = C.Floor;
  double Distance = 0;
  for (auto [Is, Should] : Parts) {
    if (std::isfinite(Is) && std::isfinite(Should) && (Is != 0 || Should != 0))
      Distance = std::max(Distance, std::abs(Is - Should));
    else if (std::isnan(Is) != std::isnan(Should) ||
             std::isinf(Is) != std::isinf(Should) ||
             (Signs && !std::isnan(Is) &&
              std::signbit(Is) != std::signbit(Should)))
      return INFINITY;
    if (std::isfinite(Should))
      Size = std::max(Size, std::abs(Should));
  }
  if (C.Ulps == 0)
    return Distance == 0 ? 0 : INFINITY;
  return Distance / getUlp(C.Result->Type, Size);
}

double measureError(const Case & /*C*/, std::int64_t Found, std::int64_t Wanted,
                    bool /*Signs*/) {
  return Found == Wanted ? 0 : INFINITY;
}

/// The elements at `Position` of the inputs that have the result's shape.
std::string describeInputs(const Case &C, std::size_t Position) {
  std::ostringstream Out;
  Out << std::setprecision(17);
  for (const auto &[Name, Input] : getCaseFile().Inputs)
    if (C.Text.find(Name) != std::string::npos &&
        Input.Extents == C.Result->Extents)
      Out << ", " << Name << " = " << widen<Number>(Input)[Position];
  return Out.str();
}

template <typename T> void compareElements(const Case &C, const Array &Result) {
  Expected<std::vector<T>> Found = Result.toVector<T>();
  ASSERT_OK(Found) << C.Text;
  std::vector<T> Wanted = widen<T>(*C.Result);
  std::ostringstream Report;
  double Worst = 0;
  int Wrong = 0;
  for (std::size_t I = 0; I < Wanted.size(); ++I) {
    if (C.Care[I] == 0)
      continue;
    double Ulps = measureError(C, (*Found)[I], Wanted[I], C.Care[I] == 2);
    Worst = std::max(Worst, Ulps);
    if (Ulps > C.Ulps && ++Wrong <= 3)
      Report << std::setprecision(17) << "\n  at " << I << ": " << (*Found)[I]
             << ", not " << Wanted[I] << describeInputs(C, I);
  }
  if (Wrong != 0)
    ADD_FAILURE() << C.Text << ": " << Wrong << " wrong, by up to " << Worst
                  << " ulp" << Report.str();
  if (C.Ulps != 0)
    testing::Test::RecordProperty(C.Text, std::to_string(Worst));
}

/// Otherwise the case is about the shape and type, which need no kernel.
bool needsElements(const Case &C) {
  return C.Care.empty() || C.Care.find_first_not_of('\0') != std::string::npos;
}

void compare(const Case &C, const Array &Result) {
  if (C.FailsWhenRead) {
    EXPECT_FALSE(Result.toVector<Number>().hasValue())
        << C.Text << ", which NumPy refuses";
    return;
  }
  if (!C.Result) {
    EXPECT_FALSE(Result.isOK()) << C.Text << ", which NumPy refuses";
    return;
  }
  ASSERT_OK(Result) << C.Text;
  ASSERT_EQ(Result.getDType(), C.Result->Type) << C.Text;
  ASSERT_EQ(Result.getShape(), C.Result->Extents) << C.Text;
  if (!needsElements(C))
    return;
  if (detail::isInexact(C.Result->Type))
    compareElements<Number>(C, Result);
  else
    compareElements<std::int64_t>(C, Result);
}

void runBatch(const Batch &Cases, std::map<std::string, Array> &Uploaded) {
  std::vector<Array> Results;
  for (const Case *C : Cases)
    Results.push_back(interpret(C->Text, Uploaded));
  // Some must fail; each result's own status is checked.
  if (Cases.size() > 1)
    consumeError(eval(Results));
  for (std::size_t I = 0; I < Cases.size(); ++I)
    compare(*Cases[I], Results[I]);
}

std::vector<Batch> findBatches(std::string_view Suite, bool OnlySampled) {
  std::vector<Batch> Batches;
  for (const Case &C : getCaseFile().Cases) {
    if (C.Suite != Suite || (OnlySampled && !C.IsSampled))
      continue;
    if (Batches.empty() || C.Batch.empty() ||
        Batches.back()[0]->Batch != C.Batch)
      Batches.emplace_back();
    Batches.back().push_back(&C);
  }
  return Batches;
}

} // namespace

void NumPy::runSuite(std::string_view Suite) const {
  if (!device().getDescription().HasFloat64)
    GTEST_SKIP() << "the cases need float64";
  std::vector<Batch> Batches = findBatches(Suite, isOn("OpenCL"));
  ASSERT_FALSE(Batches.empty());
  std::atomic<std::size_t> Next = 0;
  std::vector<std::jthread> Threads(
      std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
  for (std::jthread &Thread : Threads)
    Thread = std::jthread([&] {
      Stream Own = getOrDie(device().createStream());
      StreamScope Scope(Own);
      std::map<std::string, Array> Uploaded;
      for (std::size_t I = Next++; I < Batches.size(); I = Next++)
        runBatch(Batches[I], Uploaded);
    });
}

} // namespace streamexecutor::test
