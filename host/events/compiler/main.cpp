// A step of the build: compile-events FOLDER FILE writes the bundled event tables.
#include <cstdio>

#include "host/events/event_data.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw barecount::InputError{"usage: compile-events FOLDER FILE"};
  barecount::write_file(argv[2], barecount::compile_bundled_events(argv[1]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
