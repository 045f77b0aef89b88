#include <lanes/lanes.h>

int main(void) {
  for (int number = -40; number < 40; number++) {
    if (lanes_square(number) != number * number) {
      return 1;
    }
  }
  return lanes_own();
}
