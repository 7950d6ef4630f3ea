#include "PlainLoops.h"

#include <algorithm>
#include <cmath>

namespace plain {

void saxpy(float A, const float *X, float *Y, int N) {
#pragma omp parallel for simd
  for (int I = 0; I < N; ++I)
    Y[I] += A * X[I];
}

void stencil(const float *In, float *Out, int N) {
#pragma omp parallel for
  for (int Y = 1; Y < N - 1; ++Y)
    for (int I = Y * N + 1; I < Y * N + N - 1; ++I)
      Out[I] = 0.25F * (In[I - 1] + In[I + 1] + In[I - N] + In[I + N]);
}

void wave(const float *In, float *Out, int N) {
#pragma omp parallel for simd
  for (int I = 0; I < N; ++I)
    Out[I] = std::exp(-In[I]) * std::sin(5 * In[I]) + std::log(1 + In[I]);
}

void product(const float *A, const float *B, float *C, int N) {
#pragma omp parallel for
  for (long Row = 0; Row < N; ++Row) {
    std::fill_n(C + Row * N, N, 0);
    for (long K = 0; K < N; ++K)
      for (long Column = 0; Column < N; ++Column)
        C[Row * N + Column] += A[Row * N + K] * B[K * N + Column];
  }
}

void sums(const float *In, float *Out, int N, int Length) {
#pragma omp parallel for
  for (int Start = 0; Start < N; Start += Length) {
    float Sum = 0;
#pragma omp simd reduction(+ : Sum)
    for (int I = Start; I < std::min(N, Start + Length); ++I)
      Sum += In[I];
    Out[Start / Length] = Sum;
  }
}

} // namespace plain
