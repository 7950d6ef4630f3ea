__constant int Weights[3] = {1, 10, 100};

__kernel void reverseBlocks(__global int *Out, __global const int *In,
                            __local int *Tile, __local int *Other) {
  size_t Size = get_local_size(0), Own = get_local_id(0);
  event_t Copy =
      async_work_group_copy(Tile, In + get_group_id(0) * Size, Size, 0);
  wait_group_events(1, &Copy);
  Other[Size - 1 - Own] = Tile[Own] * Weights[Own % 3];
  barrier(CLK_LOCAL_MEM_FENCE);
  Out[get_global_id(0)] = Other[Own] + get_global_size(1);
}

__kernel void vectors(__global float *Out, __global const float *In) {
  size_t I = get_global_id(0);
  float4 X = vload4(I, In);
  ushort Bits;
  vstore_half(round(8 * X.x), 0, (half *)&Bits);
  float4 Whole = convert_float4(convert_uchar4_sat_rte(400 * X));
  vstore4(exp(X) + Whole + dot(X, X) + log(X.y) + vload_half(0, (half *)&Bits),
          I, Out);
}
