// The limits of an image, and the kernel file that goes into one.
#include "host/image/contents.h"

#include <set>

#include "host/errors.h"
#include "host/image/bundle.h"
#include "host/image/disk.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

// Each is a sparse file.
Jobs jobs_of(const TemporaryFolder& folder, size_t programs, uint64_t bytes_each) {
  Jobs jobs;
  jobs.list.resize(programs);
  for (size_t number = 0; number < programs; ++number) {
    Job& job = jobs.list[number];
    job.file = folder / (job.label = std::to_string(number));
    write_file(job.file, "");
    resize_file(job.file, bytes_each);
  }
  return jobs;
}

TEST(ImageLimits, HoldForADiskAndABundleButNotForLinux) {
  const KernelFile kernel{built_file("kernel64.elf")};
  for (const auto& [programs, bytes_each] : {std::pair<size_t, uint64_t>{2, 769 << 20}, {4097, 0}}) {
    const TemporaryFolder folder, work;
    const ImageContents contents = contents_for(jobs_of(folder, programs, bytes_each).list);
    EXPECT_EQ(contents.user_programs, programs);
    EXPECT_THROW(build_disk(contents, work), InputError);
    EXPECT_THROW(build_bundle(kernel, contents, uint64_t{8} << 30, work), InputError);
  }
}

TEST(ImageLimits, CountTheSticksOwnFiles) {
  const TemporaryFolder folder, work;
  const Jobs jobs = jobs_of(folder, 2, 760 << 20);
  EXPECT_NO_THROW(contents_for(jobs.list).check_fits_an_image());
  EXPECT_THROW(build_disk(stick_contents_for(jobs), work), InputError);
}

TEST(KernelFile, HasTheSymbolsThatNmShows) {
  for (const char* name : {"kernel64.elf", "kernel32.elf"}) {
    const KernelFile kernel{built_file(name)};
    const ElfReader elf = kernel.elf();
    std::set<std::pair<std::string_view, uint64_t>> symbols;
    for (uint64_t index = 0; const auto symbol = elf.symbol(index); ++index)
      symbols.emplace(symbol->name, symbol->value);

    const std::string listing = run_to_end({{"x86_64-linux-gnu-nm", "-P", kernel.path}}, kTimeLimit).output;
    size_t checked = 0;
    for (std::string_view rest = listing; !rest.empty(); ++checked) {
      std::string_view line = take_line(rest);
      const std::string_view symbol = take_until(line, " ");
      take_until(line, " ");
      EXPECT_TRUE(symbols.contains({symbol, parse_digits(take_until(line, " "), 16).value_or(0)})) << symbol;
    }
    EXPECT_GT(checked, 256U);  // There is one for each vector.
  }
}

TEST(KernelFile, IsRefusedWhenCutShort) {
  KernelFile kernel{built_file("kernel64.elf")};
  for (const size_t size : {kernel.bytes.size() / 2, size_t{40}, size_t{0}}) {
    kernel.bytes.resize(size);
    EXPECT_THROW(kernel.elf(), RunError) << size;
  }
}

}  // namespace
}  // namespace barecount::testing
