// Included by both languages, through -I.
#ifndef WEIGHTS_INC
#define WEIGHTS_INC
#define CENTRE_WEIGHT 0.5f
#define EDGE_WEIGHT 0.125f
#endif
