#define TILE 16

__kernel void saxpy(float A, __global const float *X, __global float *Y,
                    int N) {
  int I = get_global_id(0);
  if (I < N)
    Y[I] += A * X[I];
}

__kernel void stridedSaxpy(float A, __global const float *X, __global float *Y,
                           int N) {
  for (int I = get_global_id(0); I < N; I += get_global_size(0))
    Y[I] += A * X[I];
}

__kernel void stencil(__global const float *In, __global float *Out, int N) {
  int X = get_global_id(0), Y = get_global_id(1), I = Y * N + X;
  if (X > 0 && Y > 0 && X < N - 1 && Y < N - 1)
    Out[I] = 0.25f * (In[I - 1] + In[I + 1] + In[I - N] + In[I + N]);
}

__kernel void wave(__global const float *In, __global float *Out, int N) {
  int I = get_global_id(0);
  if (I < N)
    Out[I] = exp(-In[I]) * sin(5 * In[I]) + log(1 + In[I]);
}

// N is a multiple of TILE.
__kernel void product(__global const float *A, __global const float *B,
                      __global float *C, int N) {
  __local float Left[TILE][TILE], Right[TILE][TILE];
  int X = get_local_id(0), Y = get_local_id(1);
  int Column = get_global_id(0), Row = get_global_id(1);
  float Sum = 0;
  for (int Start = 0; Start < N; Start += TILE) {
    Left[Y][X] = A[Row * N + Start + X];
    Right[Y][X] = B[(Start + Y) * N + Column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int K = 0; K < TILE; ++K)
      Sum += Left[Y][K] * Right[K][X];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  C[Row * N + Column] = Sum;
}

__kernel void treeSums(__global const float *In, __global float *Out, int N,
                       __local float *Partial) {
  int T = get_local_id(0), I = get_global_id(0);
  Partial[T] = I < N ? In[I] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int Half = get_local_size(0) / 2; Half > 0; Half /= 2) {
    if (T < Half)
      Partial[T] += Partial[T + Half];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (T == 0)
    Out[get_group_id(0)] = Partial[0];
}
