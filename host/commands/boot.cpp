#include "host/commands/boot.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>

#include "host/records/log_reader.h"
#include "host/report/progress.h"
#include "host/system/process.h"
#include "host/system/signals.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kBootAllowance = 300s;
// The kernel lets about a second go by between progress records, and prepares each sample outside it.
// The kernel's own limit can be 3% late, and should still come before ours.
constexpr std::chrono::seconds kTimeBetweenSamples = 4s;

// Serves the model while QEMU runs. If the model fails, QEMU would wait for ever, so it is ended.
class ModelThread {
 public:
  ModelThread(model::Model* model, pid_t qemu) : qemu_(qemu) {
    if (model != nullptr)
      thread_ = std::jthread{[this, model](const std::stop_token& stop) { serve(*model, stop); }};
  }
  ~ModelThread() { stop(); }

  // Kills QEMU, and returns what went wrong before that, if anything did. QEMU must not be reaped earlier.
  const std::string& stop() {
    if (thread_.joinable()) {
      thread_.request_stop();
      kill(-qemu_, SIGKILL);
      thread_.join();
    }
    return failure_;
  }

 private:
  void serve(model::Model& model, const std::stop_token& stop) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    try {
      model.serve(stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      failure_ = error.what();
      kill(-qemu_, SIGKILL);
    }
  }

  pid_t qemu_;
  std::string failure_;
  std::jthread thread_;
};

class BootMonitor final : public RecordSink {
 public:
  enum class End : uint8_t { Finished, QemuEnded, TimedOut };

  BootMonitor(Report& report, std::chrono::seconds sample_limit, Until until)
      : report_(report), sample_limit_(sample_limit), until_(until) {}

  End watch(Process& qemu) {
    LogReader reader{*this, LogReader::Takes::Frames};
    for (Deadline deadline{qemu.id(), kBootAllowance}; !ended_; progress_.show()) {
      const std::optional<std::string> bytes = qemu.read(Clock::now() + kWatchInterval);
      if (bytes == "") {
        reader.finish();
        return ended_ ? End::Finished : End::QemuEnded;
      }
      if (bytes) {
        reader.feed(*bytes);
      } else {
        progress_.erase();
        report_.flush();
      }
      // Nothing is sent during a sample, so any byte shows that it has ended. A whole record can take long.
      if (bytes && !run_.empty()) {
        deadline.restart(allowed_silence());
      } else if (deadline.charge(kWatchInterval) <= 0s) {
        return End::TimedOut;
      }
    }
    return End::Finished;
  }

  void add(Record record) override {
    // One boot is one run. Anything else on the line was written by a program.
    if (run_.empty()) run_ = record.text("run");
    if (record.text("run") != run_ || ended_) return;
    const std::string type = record.type();
    progress_.erase();
    if (type == "progress") {
      measuring_ = true;
      progress_.update(record);
      report_.flush();
    } else if (type == "save") {
      ended_ = true;
      report_.flush();
      tell(record.has("file") ? "saved in the image, as " + record.text("file")
                              : "not saved in the image: " + record.text("reason"));
      if (record.has("file") && record.text("overflow") == "true")
        tell("the slot overflowed, and lacks the last results");
    } else {
      saving_ = type == "end";
      ended_ = saving_ && until_ == Until::Finished;
      kernel_failed_ = kernel_failed_ || (type == "error" && !record.has("line"));
      report_.add(std::move(record));
    }
  }

  void add_problem(const std::string& problem) override {
    progress_.erase();
    report_.add_problem("serial " + problem);
  }

  std::string time_limit() const {
    if (saving_)
      return fmt::format("the firmware had not saved the results after {} s", kBootAllowance.count());
    if (!measuring_)
      return fmt::format("the machine was silent for {} s while booting", kBootAllowance.count());
    return fmt::format("a sample took more than {} s ({}): raise --timeout if the program does end",
                       sample_limit_.count(), progress_.activity());
  }

  std::string early_end(const std::string& name, int status) const {
    const std::string when = saving_      ? "while saving"
                             : measuring_ ? "in " + progress_.activity()
                                          : "before anything was measured";
    if (status == 0) return name + " ended " + when + ": the machine was reset or switched off";
    if (status > 128)
      return fmt::format("{} died of signal {} ({}) {}", name, status - 128, strsignal(status - 128), when);
    return fmt::format("{} ended with status {} {}", name, status, when);
  }

  bool kernel_failed() const { return kernel_failed_; }
  void erase_progress() { progress_.erase(); }

 private:
  std::chrono::seconds allowed_silence() const {
    return measuring_ && !saving_ ? sample_limit_ + sample_limit_ / 32 + kTimeBetweenSamples : kBootAllowance;
  }

  Report& report_;
  std::chrono::seconds sample_limit_;
  Until until_;
  Progress progress_;
  std::string run_;
  bool measuring_ = false, saving_ = false, ended_ = false, kernel_failed_ = false;
};

}  // namespace

int boot(const std::vector<std::string>& qemu_command, model::Model* model, std::chrono::seconds sample_limit,
         Until until, Report& report, const std::string& name) try {
  using enum BootMonitor::End;
  BootMonitor monitor{report, sample_limit, until};
  Process qemu{{qemu_command}};
  ModelThread model_thread{model, qemu.id()};
  const BootMonitor::End end = monitor.watch(qemu);
  monitor.erase_progress();
  const std::string model_failure = model_thread.stop();
  const int status = qemu.end();

  if (!model_failure.empty()) report.add_problem("the model stopped: " + model_failure);
  const bool ended_by_model = !model_failure.empty() && status == 128 + SIGKILL;
  if (end == QemuEnded && !ended_by_model) report.add_problem(monitor.early_end(name, status));
  if (end == TimedOut) report.add_problem(monitor.time_limit());
  if (end != Finished || monitor.kernel_failed())
    std::fputs(quoted_lines(qemu.errors(), "  | ").c_str(), stderr);
  return report.finish();
} catch (const Interrupted& interruption) {
  if (interruption.signal != SIGPIPE) {
    report.add_problem("interrupted: the results so far are kept");
    report.finish();
  }
  throw;
}

}  // namespace barecount
