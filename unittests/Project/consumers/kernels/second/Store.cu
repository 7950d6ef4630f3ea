template <int A, int B> __global__ void store(int *Out) { *Out = A * B; }
