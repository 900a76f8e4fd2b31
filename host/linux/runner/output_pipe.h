// A program's standard output and error in Linux's world: one pipe, as on the image. /dev/null would not do,
// since programs such as grep and tar notice it and skip their work.
#pragma once

#include <thread>

#include "host/linux/system.h"
#include "kernel/core/program/transcript.h"

namespace barecount::under_linux {

class OutputPipe {
 public:
  // The output goes to `transcript`, which may be null, and is complete once this object is gone.
  explicit OutputPipe(Transcript* transcript);
  ~OutputPipe() { stop_.writer = Descriptor{}; }

  const Descriptor& writer() const { return output_.writer; }

 private:
  void drain(Transcript* transcript) const;

  Pipe output_, stop_;
  std::jthread reader_;
};

}  // namespace barecount::under_linux
