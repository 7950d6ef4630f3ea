// Y = A * X + Y.
__global__ void saxpy(float A, const float *X, float *Y, int Count) {
  int Stride = gridDim.x * blockDim.x;
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count; I += Stride)
    Y[I] = A * X[I] + Y[I];
}
