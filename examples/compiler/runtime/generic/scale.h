#define SCALE 6
