#include "host/stick/serial_port.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <termios.h>

namespace barecount {

std::optional<Descriptor> open_serial_port(const Path& path, unsigned baud) {
  if (std::error_code missing; !is_character_file(path, missing)) return std::nullopt;
  // Without O_NONBLOCK this would wait for a modem's carrier.
  Descriptor port{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
  termios settings{};
  if (tcgetattr(port.number(), &settings) != 0) return std::nullopt;
  cfmakeraw(&settings);
  settings.c_iflag &= ~tcflag_t{IXOFF};
  settings.c_cflag = (settings.c_cflag & ~tcflag_t{CSTOPB | CRTSCTS}) | CLOCAL | CREAD;
  if (cfsetspeed(&settings, baud) != 0 || tcsetattr(port.number(), TCSANOW, &settings) != 0) {
    throw InputError{fmt::format("{} cannot run at {} baud: choose another --baud", path.string(), baud)};
  }
  return port;
}

}  // namespace barecount
