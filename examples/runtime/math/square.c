#include <lanes/lanes.h>

#include "table.h"

int lanes_square(int number) {
  if (number >= 0 && number < SQUARE_COUNT) {
    return lanes_squares[number];
  }
  return number * number;
}
