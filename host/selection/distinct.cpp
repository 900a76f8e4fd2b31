#include "host/selection/distinct.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>

#include "host/errors.h"
#include "kernel/core/events/event.h"
#include "kernel/core/plan/parameters.h"
#include "kernel/core/plan/plan.h"

namespace barecount {
namespace {

// Users' files that share a name go by their paths.
void label_namesakes_by_path(std::vector<Job>& jobs) {
  std::map<std::string, std::map<Path, Path>> spellings;  // By label, then by real path.
  for (const Job& job : jobs) spellings[job.label].emplace(canonical(job.file), job.file);
  for (Job& job : jobs) {
    const auto& namesakes = spellings[job.label];
    if (job.bundled || namesakes.size() == 1 || job.label != job.file.filename()) continue;
    const Path& spelling = namesakes.at(canonical(job.file));
    const std::string path = spelling.has_parent_path() ? spelling : "." / spelling;
    if (path.size() <= kMaxNameBytes) job.label = path;
  }
}

// The parameter that is the program's, without the watch's.
std::string size_of(const Job& job) {
  const std::string size =
      job.parameters.substr(0, job.parameters.find(std::string{kSecondsParameter} + '='));
  return size.empty() ? "none" : std::string{trim(size)};
}

// What still shares a label, such as one program with different arguments or parameters, gets a number.
void number_namesakes(std::vector<Job>& jobs) {
  constexpr size_t kRoomForNumber = 10;
  std::set<std::string> taken;
  for (const Job& job : jobs) taken.insert(job.label);
  std::map<std::string, unsigned> uses;
  std::map<std::tuple<std::string, Path, std::string, std::string>, std::string> labels;
  for (Job& job : jobs) {
    const auto [entry, is_new] =
        labels.try_emplace({job.label, canonical(job.file), job.arguments, size_of(job)}, job.label);
    if (unsigned& number = uses[job.label]; is_new && ++number > 1) {
      const auto numbered = [&] {
        return fmt::format("{} ({})", job.label.substr(0, kMaxNameBytes - kRoomForNumber), number);
      };
      while (!taken.insert(numbered()).second) ++number;
      entry->second = numbered();
    }
    job.label = entry->second;
  }
}

void drop_repeated_events(std::vector<Job>& jobs) {
  struct Earlier {
    Job* job;
    std::set<std::string> events = {};
  };
  std::map<std::tuple<std::string, std::string, std::string>, Earlier>
      counted;  // By label, core and conditions.
  for (Job& job : jobs) {
    const auto items = parse_event_list(job.events);
    if (!items.ok()) throw InputError{std::string{items.reason()}};
    auto& [first, seen] =
        counted
            .try_emplace({job.label, std::string{Text<16>::of(job.core).view()}, job.conditions},
                         Earlier{&job})
            .first->second;
    // The earlier job's counts serve this job's study too.
    if (first->study == Study::None) {
      first->study = job.study;
      first->parameters = job.parameters;
    }
    std::string fresh;
    for (const std::string_view item : items.value()) {
      if (seen.emplace(item).second) fresh += fmt::format("{}{}", fresh.empty() ? "" : ",", item);
    }
    job.events = fresh;
  }
  std::erase_if(jobs, [](const Job& job) { return job.events.empty(); });
}

}  // namespace

void make_distinct(std::vector<Job>& jobs) {
  label_namesakes_by_path(jobs);
  number_namesakes(jobs);
  drop_repeated_events(jobs);
}

}  // namespace barecount
