// Shared by CUDA and OpenCL C sources of one namespace.
#pragma once

typedef struct {
  char Tag;
  float4 Position;
  struct Span {
    short Ends[2][3];
  } Range;
  long Serial;
} Particle;
