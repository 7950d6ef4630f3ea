extern "C" int getProbeValue() { return 42; }
