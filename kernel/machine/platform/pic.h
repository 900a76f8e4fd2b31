// The two 8259A interrupt controllers.
#pragma once

#include "kernel/machine/platform/board.h"

namespace barecount {

struct PicMasks {
  uint8_t first = 0xFF, second = 0xFF;
};

PicMasks read_pic_masks(Board& board);
void write_pic_masks(Board& board, PicMasks masks);

// Gives IRQ 0 to 7 the eight vectors from `vector` on. This clears their mask.
void move_first_pic(Board& board, uint8_t vector);

// Masks every line, and ends the interrupt that is in service, if there is one.
void silence_pic(Board& board);

}  // namespace barecount
