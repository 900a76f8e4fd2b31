/* "loop" is entered 3 times, and holds a move and 10 turns of 2 instructions. "empty" holds nothing. */
#include "barecount.h"

static void __attribute__((noinline)) loop(void) {
  BARECOUNT_BEGIN("loop");
  __asm__ __volatile__("mov $10, %%ecx; 1: dec %%ecx; jnz 1b" : : : "ecx", "cc");
  BARECOUNT_END();
}

int main(void) {
  loop();
  BARECOUNT_BEGIN("empty");
  BARECOUNT_END();
  loop();
  loop();
  return 0;
}
