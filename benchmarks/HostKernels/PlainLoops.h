/// \file
/// What the kernels of Timed.cl compute, as OpenMP loops.

#pragma once

namespace plain {

void saxpy(float A, const float *X, float *Y, int N);
void stencil(const float *In, float *Out, int N);
void wave(const float *In, float *Out, int N);
void product(const float *A, const float *B, float *C, int N);
void sums(const float *In, float *Out, int N, int Length);

} // namespace plain
