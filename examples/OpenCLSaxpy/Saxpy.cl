// Y = A * X + Y.
__kernel void saxpy(int N, float A, __global const float *X,
                    __global float *Y) {
  int I = get_global_id(0);
  if (I < N)
    Y[I] = A * X[I] + Y[I];
}
