#include "host/model/linux/debian_kernel.h"

#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "host/errors.h"
#include "host/system/process.h"
#include "host/system/terminal.h"
#include "kernel/core/base/text.h"

namespace barecount::model {
namespace {

// The cloud flavour has few drivers, and so boots soonest.
constexpr const char* kPackage = "linux-image-cloud-amd64";
constexpr const char* kModules = "lib/modules";
constexpr std::chrono::seconds kDownloadLimit{1800};

std::vector<Path> kernels_in(const Path& folder) {
  std::vector<Path> kernels = files_in(folder);
  std::erase_if(kernels, [](const Path& file) {
    const std::string name = file.filename();
    return !name.starts_with("vmlinuz-") || !name.ends_with("-cloud-amd64") ||
           access(file.c_str(), R_OK) != 0;
  });
  return kernels;
}

std::string release_of(const Path& kernel) {
  return kernel.filename().string().substr(std::strlen("vmlinuz-"));
}

// `folder` is like /lib/modules. Empty unless all are there.
std::vector<Path> kvm_modules(const Path& kernel, const Path& folder) {
  std::vector<Path> modules;
  for (const char* name : {"virt/lib/irqbypass.ko", "arch/x86/kvm/kvm.ko", "arch/x86/kvm/kvm-amd.ko"}) {
    Path file = folder / release_of(kernel) / "kernel" / name;
    if (!exists(file)) file += ".xz";
    if (!exists(file)) return {};
    modules.push_back(file);
  }
  return modules;
}

[[noreturn]] void give_up(const std::string& cause) {
  throw RunError{
      fmt::format("cannot get Debian's kernel ({}): run `apt-get update`, or put the vmlinuz-*-cloud-amd64 "
                  "of {} in {}, and for KVM its lib/modules too",
                  cause, kPackage, linux_cache().string())};
}

std::string output_of(const std::vector<std::string>& words, const Path& folder) {
  try {
    const Finished tool = run_to_end({words, {"LC_ALL=C"}, folder}, kDownloadLimit);
    if (tool.status != 0) give_up(fmt::format("{}: {}", words[0], trim(tool.errors)));
    return tool.output;
  } catch (const InputError& missing) {
    give_up(missing.what());
  }
}

// The package itself is empty, and depends on the current release.
std::string current_release() {
  const std::string listing = output_of({"apt-cache", "depends", fmt::format("{}:amd64", kPackage)}, {});
  constexpr std::string_view kLabel = "Depends: ";
  const size_t start = listing.find(fmt::format("{}linux-image-", kLabel));
  if (start == std::string::npos) give_up("apt knows no such package");
  std::string_view rest = std::string_view{listing}.substr(start + kLabel.size());
  return std::string{take_until(rest, " \n")};
}

Path download(const Path& cache) {
  const std::string release = current_release();
  tell(fmt::format("downloading Debian's {} with apt-get, to keep its kernel in {}; nothing is installed",
                   release, cache.string()));
  const TemporaryFolder work{cache};
  output_of({"apt-get", "download", release}, work.path());
  for (const Path& package : files_in(work.path()))
    output_of({"dpkg-deb", "-x", package, "files"}, work.path());
  const std::vector<Path> kernels = kernels_in(work / "files/boot");
  if (kernels.empty()) give_up(release + " has no kernel in /boot");
  for (const Path& root : {work / "files", work / "files/usr"}) {
    for (const Path& module : kvm_modules(kernels.back(), root / kModules)) {
      const Path kept = cache / module.lexically_relative(root);
      create_directories(kept.parent_path());
      rename(module, kept);
    }
  }
  rename(kernels.back(), cache / kernels.back().filename());
  return cache / kernels.back().filename();
}

}  // namespace

Path linux_cache() {
  const char* const cache_home = std::getenv("XDG_CACHE_HOME");
  const char* const home = std::getenv("HOME");
  const bool has_cache_home = cache_home != nullptr && cache_home[0] == '/';
  if (!has_cache_home && home == nullptr)
    throw RunError{"set XDG_CACHE_HOME or HOME, for a place to keep Debian's kernel"};
  Path folder = absolute(has_cache_home ? Path{cache_home} : Path{home} / ".cache") / "barecount/linux";
  std::error_code error;
  create_directories(folder, error);
  if (error)
    throw RunError{fmt::format("cannot make {}: {}; set XDG_CACHE_HOME", folder.string(), error.message())};
  return folder;
}

Path find_debian_kernel() {
  const Path cache = linux_cache();
  for (const Path& folder : {cache, Path{"/boot"}}) {
    if (const std::vector<Path> kernels = kernels_in(folder); !kernels.empty()) return kernels.back();
  }
  return download(cache);
}

KvmKernel find_debian_kvm() {
  const Path cache = linux_cache();
  for (const auto& [folder, root] : {std::pair{cache, cache}, {"/boot", "/"}}) {
    std::vector<Path> kernels = kernels_in(folder);
    std::erase_if(kernels, [&modules = root](const Path& kernel) {
      return kvm_modules(kernel, modules / kModules).empty();
    });
    if (!kernels.empty()) return {kernels.back(), kvm_modules(kernels.back(), root / kModules)};
  }
  const Path kernel = download(cache);
  const std::vector<Path> modules = kvm_modules(kernel, cache / kModules);
  if (modules.empty())
    throw RunError{kernel.filename().string() + " comes without KVM's modules: give --host-kernel"};
  return {kernel, modules};
}

}  // namespace barecount::model
