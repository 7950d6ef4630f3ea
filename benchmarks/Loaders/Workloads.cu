// se-kernelc takes this file's kernels; nvcc also builds its launches.

#include <cuda_runtime.h>

__global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] += a * x[i];
}

// Adds the square of a matrix to y. Its size is a multiple of 32.
__global__ void add_square(const float *__restrict__ x, float *y, int n) {
  __shared__ float left[32][32], right[32][32];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * 32 + ty, column = blockIdx.x * 32 + tx;
  float sum = 0;
  for (int t = 0; t < n; t += 32) {
    left[ty][tx] = x[row * n + t + tx];
    right[ty][tx] = x[(t + ty) * n + column];
    __syncthreads();
    for (int i = 0; i < 32; ++i)
      sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  y[row * n + column] += sum;
}

void launchSaxpy(cudaStream_t stream, const float *x, float *y, int n) {
  saxpy<<<n / 256, 256, 0, stream>>>(1, x, y, n);
}

void launchAddSquare(cudaStream_t stream, const float *x, float *y, int n) {
  add_square<<<dim3(n / 32, n / 32), dim3(32, 32), 0, stream>>>(x, y, n);
}
