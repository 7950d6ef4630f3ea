#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__kernel void soften(__global half2 *values) { values[0] = sqrt(values[1]); }

__kernel void swap_ends(__global int *values) {
  __local int staged[64];
  staged[get_local_id(0)] = values[get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_local_id(0)] = staged[63 - get_local_id(0)];
}
