// The one place where the host turns a user's file into text. Plans go through the kernel's plain_plan_text,
// so that they mean the same on a stick. A serial log is no text: its frames are ASCII among any noise.
#pragma once

#include <string>
#include <string_view>

namespace barecount {

// UTF-8 with no NULs, from the encoding that a byte order mark names. A file with no mark keeps its bytes.
std::string decode_text(std::string_view bytes);

}  // namespace barecount
