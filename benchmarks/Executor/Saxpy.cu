// Y = A * X + Y, with one 16-byte access to each array for each thread.
extern "C" __global__ void saxpy(float A, const float4 *__restrict__ X,
                                 float4 *__restrict__ Y, unsigned Vectors) {
  unsigned I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Vectors)
    return;
  float4 U = X[I];
  float4 V = Y[I];
  Y[I] = {A * U.x + V.x, A * U.y + V.y, A * U.z + V.z, A * U.w + V.w};
}
