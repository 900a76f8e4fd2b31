// From photos or screenshots of QR codes to records.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/read/log_reader.h"

namespace barecount {

inline constexpr size_t kMaxPhotoBytes = size_t{256} << 20;

// By the first bytes of the file. True also for the kinds that codes_in refuses by name.
bool is_photo(std::string_view start);

// The texts of barecount's codes. An InputError, which starts with `name`, if there is none.
std::vector<std::string> codes_in(std::string_view file, const std::string& name);

struct Picture {
  int width = 0, height = 0;
  std::vector<uint8_t> grey;
};

// zbar gives up on a large code that is seen at an angle. Ours is a white square on black, which is easy to
// find and to turn towards the viewer.
// The largest few bright shapes, each stretched to a square.
std::vector<Picture> straightened_shapes(const Picture& picture);

// Puts the pages of QR codes together, in whatever order and however often they come.
class QrPages {
 public:
  // An InputError, which starts with `name`, if the page is damaged or of another format.
  void add(std::string_view code, const std::string& name);
  // Passes on the runs that have all their pages, and forgets them. If no more pages will come, it passes on
  // the others too, and names the pages that they lack.
  void take_runs(RecordSink& sink, bool is_end = true);

 private:
  struct Pages {
    uint64_t count = 0;
    std::map<uint64_t, std::string> texts;
  };

  std::map<std::string, Pages> runs_;
};

}  // namespace barecount
