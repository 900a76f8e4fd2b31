#include "kernel/machine/platform/pic.h"

namespace barecount {
namespace {

constexpr uint16_t kFirstPicCommand = 0x20, kFirstPicData = 0x21, kSecondPicCommand = 0xA0,
                   kSecondPicData = 0xA1;

}  // namespace

PicMasks read_pic_masks(Board& board) {
  return {static_cast<uint8_t>(board.in(kFirstPicData, 1)),
          static_cast<uint8_t>(board.in(kSecondPicData, 1))};
}

void write_pic_masks(Board& board, PicMasks masks) {
  board.out(kFirstPicData, 1, masks.first);
  board.out(kSecondPicData, 1, masks.second);
}

// The four initialization command words.
void move_first_pic(Board& board, uint8_t vector) {
  constexpr uint8_t kInitialize = 0x11, kSecondIsOnLine2 = 1 << 2, kMode8086 = 0x01;
  board.out(kFirstPicCommand, 1, kInitialize);
  board.out(kFirstPicData, 1, vector);
  board.out(kFirstPicData, 1, kSecondIsOnLine2);
  board.out(kFirstPicData, 1, kMode8086);
}

void silence_pic(Board& board) {
  constexpr uint8_t kEndOfInterrupt = 0x20;
  write_pic_masks(board, {});
  board.out(kSecondPicCommand, 1, kEndOfInterrupt);
  board.out(kFirstPicCommand, 1, kEndOfInterrupt);
}

}  // namespace barecount
