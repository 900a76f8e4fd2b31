#include "host/system/strings.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace barecount {

std::string decode_text(std::string_view bytes) {
  const auto size = static_cast<int32_t>(bytes.size());
  int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  std::string text;
  if (encoding == nullptr || encoding == std::string_view{"UTF-8"}) {
    text = bytes.substr(static_cast<size_t>(mark));
  } else {
    icu::UnicodeString{bytes.data() + mark, size - mark, encoding}.toUTF8String(text);
  }
  std::erase(text, '\0');
  return text;
}

}  // namespace barecount
