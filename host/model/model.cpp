#include "host/model/model.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <utility>

#include "host/errors.h"
#include "host/model/features.h"
#include "host/model/gdb.h"
#include "host/model/kernel_map.h"
#include "host/model/session.h"
#include "host/model/shared_state.h"
#include "host/model/simulated_core.h"
#include "host/qemu/machine.h"
#include "host/system/files.h"
#include "host/system/terminal.h"

namespace barecount::model {
namespace {

struct Unmap {
  void operator()(SharedState* shared) const { munmap(shared, sizeof(SharedState)); }
};

std::unique_ptr<SharedState, Unmap> create_shared_state(const std::filesystem::path& path) {
  write_file(path, std::string(sizeof(SharedState), '\0'));
  const Descriptor file{open(path.c_str(), O_RDWR | O_CLOEXEC)};
  void* memory = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (memory == MAP_FAILED)
    throw RunError(fmt::format("cannot map {}: {}", path.string(), std::strerror(errno)));

  return std::unique_ptr<SharedState, Unmap>{static_cast<SharedState*>(memory)};
}

}  // namespace

struct Model::State {
  Profile profile;
  std::filesystem::path plugin, shared_path, socket_path;
  BreakpointHandler handler;
  std::unique_ptr<SharedState, Unmap> shared = create_shared_state(shared_path);
  GdbListener listener{socket_path};
  std::vector<SimulatedCore> cores{};
};

Model::Model(Profile profile, const std::filesystem::path& plugin, const KernelFile& kernel,
             const std::filesystem::path& work_folder)
    : Model(
          std::move(profile), plugin,
          [map = read_kernel_map(kernel)](Gdb&, Session& session) { session.run(map); }, work_folder) {}

Model::Model(Profile profile, const std::filesystem::path& plugin, BreakpointHandler handler,
             const std::filesystem::path& work_folder)
    : state_(new State{std::move(profile), plugin, work_folder / "shared", work_folder / "gdb",
                       std::move(handler)}) {
  for (unsigned core = 0; core < state_->profile.cores; ++core)
    state_->cores.emplace_back(state_->profile, core);
}

Model::~Model() = default;

std::vector<std::string> Model::qemu_arguments() const {
  return {
      "-accel",   "tcg,thread=single",
      "-cpu",     qemu_cpu_option(state_->profile.cpuid.front()),
      "-smp",     fmt::format("{0},sockets=1,cores={0},threads=1", state_->profile.cores),
      "-plugin",  fmt::format("file={},shared={}", qemu_path(state_->plugin), qemu_path(state_->shared_path)),
      "-chardev", "socket,id=model,path=" + qemu_path(state_->socket_path),
      "-gdb",     "chardev:model",
      "-S",
  };
}

void Model::serve(const std::stop_token& stop) {
  try {
    Gdb gdb{state_->listener, stop};
    Session session{gdb, *state_->shared, state_->cores, state_->profile.options};
    state_->handler(gdb, session);
  } catch (const Disconnected&) {
    // The normal end. The caller knows why QEMU went.
  }
  if (state_->profile.options.total)
    tell(fmt::format("the model counted {} instructions in all rings", instructions()));
}

int64_t Model::instructions() const {
  return (state_->shared->user.total() + state_->shared->kernel.total())[Work::Instruction];
}

std::shared_ptr<CpuIo> simulated_cpu(const Profile& profile, unsigned core) {
  return std::make_shared<SimulatedCore>(profile, core);
}

}  // namespace barecount::model
