// `barecount read` on photos and on a live serial port.
#include <fcntl.h>
#include <poll.h>
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <cmath>

#include "tests/stick/pc.h"

namespace barecount::testing {
namespace {

struct Camera {
  double zoom, degrees;
  double lean;  // How much farther away the screen's right edge is than its middle.
};

// Turned, in perspective, on a grey wall, with little contrast, noise and JPEG's loss.
Path photograph(const Path& screenshot, const Camera& camera, const Path& photo) {
  int width = 0, height = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> screen{
      stbi_load(screenshot.c_str(), &width, &height, nullptr, 1), stbi_image_free};
  const auto side = static_cast<int>(std::hypot(width, height) * camera.zoom * (1 + camera.lean));
  const double cos = std::cos(camera.degrees * M_PI / 180), sin = std::sin(camera.degrees * M_PI / 180);
  std::vector<uint8_t> pixels(static_cast<size_t>(side * side));
  uint8_t* next = pixels.data();
  uint32_t noise = 1;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const double right = (column - side / 2.0) / camera.zoom, down = (row - side / 2.0) / camera.zoom;
      const double across = right * cos + down * sin, depth = 1 - camera.lean * across / (width / 2.0);
      const double x = across / depth + width / 2.0, y = (down * cos - right * sin) / depth + height / 2.0;
      double light = 100;
      if (x >= 0 && y >= 0 && x < width - 1 && y < height - 1) {
        const uint8_t* const at = screen.get() + static_cast<int>(y) * width + static_cast<int>(x);
        const double dx = x - static_cast<int>(x), dy = y - static_cast<int>(y);
        light = (at[0] * (1 - dx) + at[1] * dx) * (1 - dy) + (at[width] * (1 - dx) + at[width + 1] * dx) * dy;
      }
      noise = noise * 1664525 + 1013904223;
      *next++ = static_cast<uint8_t>(40 + 0.65 * light + (noise >> 28));
    }
  }
  EXPECT_TRUE(stbi_write_jpg(photo.c_str(), side, side, 1, pixels.data(), 70));
  return photo;
}

TEST(Reading, PhotosOfA32BitUefiBootGiveTheRecordsOfItsSerialLog) {
  SKIP_WITHOUT_OVMF_IA32();
  const StickImage stick{"pace 1\nrun loop\nrun fib\nrun rep\nrun x87\n"};
  Pc pc{stick, {.firmware = FirmwareKind::Uefi32}};
  pc.wait_for_record("save");
  const Words logged = records_of(pc.serial_results());
  std::vector<Path> screenshots = pc.photograph_codes();
  pc.cut_power();
  ASSERT_GE(screenshots.size(), 3U);
  EXPECT_EQ(records_of(read_files(screenshots)), logged);

  const Path album = stick.folder / "album";
  create_directory(album);
  const std::array<Camera, 4> cameras{{{0.7, 7, 0}, {1.3, -20, 0.15}, {1.1, 97, 0.3}, {0.9, 183, 0.05}}};
  const size_t rounds = is_full_run() ? cameras.size() : 1;
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t page = 0; page < screenshots.size(); ++page) {
      photograph(screenshots[page], cameras[(page + round) % cameras.size()],
                 album / ("IMG_" + std::to_string(99 - page) + ".JPG"));
    }
    const Results photographed = read_files({album, album / "IMG_99.JPG"});
    EXPECT_EQ(records_of(photographed), logged) << photographed.errors;
  }

  screenshots.erase(screenshots.begin() + 1);
  const Results partial = read_files(screenshots);
  EXPECT_EQ(partial.status, 1);
  EXPECT_TRUE(has(partial.errors, "QR code 2 of"));
  EXPECT_EQ(records_of(partial).front(), logged.front());
  EXPECT_EQ(records_of(partial).back(), logged.back());
}

TEST(Reading, NamesWhatIsWrongWithASource) {
  const TemporaryFolder folder;
  const auto read = [&](const std::string& bytes) {
    write_file(folder / "file", bytes);
    return barecount({"read", folder / "file"});
  };
  EXPECT_TRUE(is_refusal(read("P6\n2 1\n255\nabcdef"), "no barecount QR code"));
  EXPECT_TRUE(is_refusal(read("P6\n20000 20000\n255\n"), "million pixels"));
  EXPECT_TRUE(is_refusal(read("\x89PNG and no more"), "damaged picture"));
  EXPECT_TRUE(is_refusal(read(std::string{"\0\0\0\30ftypheic", 12}), "HEIC"));
  EXPECT_TRUE(is_refusal(read(std::string(510, 'x') + "\x55\xAA"), "no barecount results folder"));
  EXPECT_TRUE(is_refusal(read("# GRUB Environment Block\nbarecount_slot=2\n"), "format 2"));
  EXPECT_TRUE(is_refusal(read("BARECOUNT/2/0/1/1//0\n"), "format 2"));
  EXPECT_TRUE(is_refusal(read("BARECOUNT/1/0/1/1//0\n"), "damaged QR code"));
  EXPECT_TRUE(is_refusal(barecount({"read", folder.path()}), "no slots and no photos"));
}

// Stored formats are read for ever. Never change these two samples.
TEST(Reading, TakesTheSlotsAndCodesOfFormat1) {
  for (const char* sample : {"tests/stick/format1.slot", "tests/stick/format1.codes"}) {
    const Results results = read_files({sample});
    EXPECT_EQ(results.status, 0) << results.errors;
    expect_samples(results.count("loop", "instructions"), 2'000'004);
  }
}

TEST(Reading, ListensToASerialPortUntilTheRunEndsAndSendsNothing) {
  const Descriptor cable{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  ASSERT_EQ(unlockpt(cable.number()), 0);
  const Descriptor keeps_it_open{open(ptsname(cable.number()), O_RDONLY | O_NOCTTY | O_CLOEXEC)};
  Process reader{{{command_path(), "read", ptsname(cable.number()), "--baud", "9600", "-o", "-"}}};
  const Clock::time_point deadline = Clock::now() + kTimeLimit;
  while (reader.errors().find("9600 baud") == std::string::npos && Clock::now() < deadline)
    ASSERT_NE(reader.read(Clock::now() + std::chrono::milliseconds{50}), "") << reader.errors();

  write_all(cable.number(), read_text("tests/stick/format1.slot"), "the cable");
  std::string output;
  for (std::string more; !(more = reader.read(deadline).value_or("")).empty();) output += more;
  EXPECT_EQ(reader.end(), 0) << reader.errors();
  EXPECT_EQ(parse_json_lines(output).size(), read_files({"tests/stick/format1.slot"}).records.size());
  pollfd echo{cable.number(), POLLIN, 0};
  EXPECT_EQ(poll(&echo, 1, 0), 0);
}

}  // namespace
}  // namespace barecount::testing
