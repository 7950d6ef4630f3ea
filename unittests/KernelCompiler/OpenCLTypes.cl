// What could end a C++ string: )" )se" "\" ??/ ??= \0 café
#include "Particle.cuh"

typedef uint Word;
enum Side { Left, Right = 5 };
typedef struct {
  int class;
} Keyworded;

__kernel void copy_vectors(float3 Three, uchar16 Sixteen, Particle One,
                           __global const float3 *Many, __constant Word *Table,
                           enum Side Which, Keyworded Named,
                           __global const half *Halves,
                           __global const void *Untyped, __local int2 *Scratch,
                           __global float *Out) {
  Scratch[0] = (int2)(OFFSET, Sixteen.sf);
  Out[0] = Three.z;
  Out[1] = Scratch[0].y;
  Out[2] = One.Serial;
  Out[3] = Many[1].x;
  Out[4] = Table[1];
  Out[5] = Which + Named.class;
  Out[6] = vload_half(1, Halves);
  Out[7] = ((__global const uint *)Untyped)[0];
  Out[8] = Scratch[0].x;
}
