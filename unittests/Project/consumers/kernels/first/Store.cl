#include <Scale.cuh>

__kernel void store(__global int *Out) { *Out = VALUE * SCALE; }
