// Puts the pages of QR codes together, in whatever order and however often they come.
#pragma once

#include <map>
#include <string>

#include "host/records/log_reader.h"

namespace barecount {

class QrPages {
 public:
  // An InputError, which starts with `name`, if the page is damaged or of another format.
  void add(std::string_view code, const std::string& name);
  // Names the missing pages, and keeps the records of the others.
  void read(RecordSink& sink) const;

 private:
  struct Pages {
    uint64_t count = 0;
    std::map<uint64_t, std::string> texts;
  };

  std::map<std::string, Pages> runs_;
};

}  // namespace barecount
