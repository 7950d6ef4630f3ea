struct Triple {
  double First;
  int Second;
  char Third;
};

__device__ int Counter = 5;
__constant__ int Table[4] = {1, 2, 3, 4};

extern "C" __global__ void addTo(int *Data, int Amount, int Count) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Count)
    Data[I] += Amount;
}

extern "C" __global__ void sumMixed(char A, double B, short C, Triple D,
                                    double *Sum) {
  *Sum = A + B + C + D.First + D.Second + D.Third;
}

extern "C" __global__ void addTableToCounter() {
  Counter += Table[0] + Table[1] + Table[2] + Table[3];
}

extern "C" __global__ void reverse(int *Data, int Count) {
  extern __shared__ int Scratch[];
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Scratch[I] = Data[I];
  __syncthreads();
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    Data[I] = Scratch[Count - 1 - I];
}

extern "C" __global__ void __launch_bounds__(128) rotate(int *Data) {
  __shared__ int Scratch[128];
  Scratch[threadIdx.x] = Data[threadIdx.x];
  __syncthreads();
  Data[threadIdx.x] = Scratch[(threadIdx.x + 1) % 128];
}

extern "C" __global__ void storeAt(unsigned long long Address) {
  *reinterpret_cast<int *>(Address) = 1;
}

namespace shapes {
__global__ void mangled(int *Data) { *Data = 42; }
} // namespace shapes
