// Which counts are of one program.
#include <algorithm>
#include <utility>

#include "host/compare/join/join.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

const Work* shared_work(LoadedResults& results, const Work& work) {
  std::string text = as_string(work.hash, work.subject.name, work.subject.label, work.subject.inputs);
  for (const std::string& argument : work.subject.arguments) text += argument;
  for (const Subject::Swept& part : work.subject.swept) text += part.value;
  const size_t checksum = std::hash<std::string>{}(text) + work.place;
  for (auto [known, end] = results.works.equal_range(checksum); known != end; ++known) {
    if (known->second == work) return &known->second;
  }
  return &results.works.emplace(checksum, work)->second;
}

// With --by-name, join on the name and the place in a sweep, and not on the hash. A snippet's size is its
// copies, whether --unroll was swept or not. A count with no figures does not give them, but another of its
// build or of its place in the sweep may.
void identify_by_name(LoadedResults& results) {
  std::map<std::pair<std::string_view, std::string_view>, int64_t> copies;  // By hash, and by name and place.
  bool all_have_code = true;
  for (const LoadedCount& count : results.counts) {
    if (!count.has_hash() || !count.figures() || !count.figures()->copies) continue;
    copies[{count.benchmark.hash, ""}] = copies[{count.subject.name, count.swept}] = *count.figures()->copies;
    all_have_code &= !count.snippet.empty();
  }
  std::map<std::pair<const LoadedRun*, const Work*>, std::vector<std::string_view>> labels;
  for (LoadedCount& count : results.counts) {
    if (!count.has_hash()) continue;
    Work work{"",
              {"", count.subject.name, count.subject.arguments, count.subject.inputs, count.subject.swept}};
    std::vector<Subject::Swept>& place = work.subject.swept;
    // CSV has the code escaped.
    if (all_have_code && !count.snippet.empty() && !place.empty() && place[0].name.empty())
      place[0].value = escape_for_terminal(count.snippet);
    auto size = copies.find({count.benchmark.hash, ""});
    if (size == copies.end()) size = copies.find({count.subject.name, count.swept});
    if (size != copies.end()) {
      std::erase_if(place, [](const Subject::Swept& part) { return part.name == "unroll"; });
      place.push_back({"copies", std::to_string(size->second)});
    }
    // Where only their numbers tell two programs of a run apart, they join in their order.
    count.work = shared_work(results, work);
    std::vector<std::string_view>& alike = labels[{count.run, count.work}];
    work.place = static_cast<size_t>(std::ranges::find(alike, count.benchmark.label) - alike.begin());
    if (work.place == alike.size()) alike.push_back(count.benchmark.label);
    if (work.place != 0) count.work = shared_work(results, work);
  }
}

// The program that a name stands for. Of several sources that have the name, the first in their order keeps
// it.
class ProgramIndex {
 public:
  void learn(const std::string& name, const LoadedCount& count, decltype(LoadedRun::order) order) {
    const auto [entry, is_new] = entries_.try_emplace(name, order, &count);
    auto& [first_order, known] = entry->second;
    if (order < first_order) entry->second = {order, &count};
    if (order == first_order && known && known->work != count.work) known = nullptr;
  }
  bool has(const std::string& name) const { return entries_.contains(name); }
  // Null if none has the name, or several do.
  const LoadedCount* operator[](const std::string& name) const {
    return has(name) ? entries_.at(name).second : nullptr;
  }

 private:
  std::map<std::string, std::pair<decltype(LoadedRun::order), const LoadedCount*>> entries_;
};

// A count whose run did not record arguments takes those of its program in the other runs, if the label or
// else the hash leaves one choice.
void assume_arguments(LoadedResults& results, bool by_name) {
  if (std::ranges::all_of(results.counts, &Texts::empty, &LoadedCount::arguments) ||
      std::ranges::none_of(results.runs, &LoadedRun::lacks_arguments))
    return;
  const auto build_of = [&](const LoadedCount& count) {
    return std::string{by_name ? count.benchmark.label : count.benchmark.hash};
  };
  ProgramIndex index;
  for (const LoadedCount& count : results.counts) {
    if (!count.has_hash() || count.run->lacks_arguments) continue;
    index.learn(build_of(count), count, {});
    index.learn(build_of(count) + '\n' + count.subject.label, count, {});
  }
  for (LoadedCount& count : results.counts) {
    const std::string labelled = build_of(count) + '\n' + count.subject.label;
    const LoadedCount* const same = index[index.has(labelled) ? labelled : build_of(count)];
    if (same && count.has_hash() && count.run->lacks_arguments) count.work = same->work;
  }
}

// One program under two names may differ in what its records do not show, such as argv[0]. Where a run did
// not record arguments, the labels' numbers may stand for them.
void separate_names(LoadedResults& results) {
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::map<std::pair<decltype(LoadedRun::order), const Work*>, std::string_view> names{&arena};
  std::set<const Work*> have_several;
  for (const LoadedCount& count : results.counts) {
    const std::string_view name = count.run->lacks_arguments ? count.subject.label : count.subject.name;
    if (count.work && names.try_emplace({count.run->order, count.work}, name).first->second != name)
      have_several.insert(count.work);
  }
  for (LoadedCount& count : results.counts) {
    if (!have_several.contains(count.work)) continue;
    Work named = *count.work;
    named.subject.label = count.subject.label;
    count.work = shared_work(results, named);
  }
}

// An import has no hash. It belongs to the one program of its name and, in a sweep, of its arguments.
void identify_imports(LoadedResults& results) {
  if (std::ranges::all_of(results.counts, &LoadedCount::has_hash)) return;
  ProgramIndex labels, lower_case_labels, printed, invocations;
  std::map<std::string, std::set<std::string>> invocations_by_name;
  for (const LoadedCount& count : results.counts) {
    if (!count.has_hash()) continue;
    labels.learn(count.subject.label, count, count.run->order);
    lower_case_labels.learn(lower_case(count.subject.label), count, count.run->order);
    printed.learn(Subject::of(count, count.core.number > 0U).text(), count, count.run->order);
    if (count.run->lacks_arguments || count.study) continue;
    invocations.learn(invocation_of(count), count, count.run->order);
    invocations_by_name[count.subject.name].insert(invocation_of(count));
  }
  for (LoadedCount& count : results.counts) {
    if (count.has_hash()) continue;
    const std::string label = count.subject.label, invocation = invocation_in_command(count);
    const bool is_named = labels.has(label);
    const LoadedCount* same = is_named ? labels[label] : lower_case_labels[lower_case(label)];
    if (is_named ? invocations_by_name[label].size() > 1 && !invocation.empty() : invocations.has(invocation))
      same = invocations[invocation];
    // A table may name a count as our own table does, with its region and conditions.
    if (!is_named && printed[label]) {
      same = printed[label];
      count.subject = same->subject;
      count.core.type = same->core.type;
    }
    count.work = same ? same->work : shared_work(results, {"", {label, ""}});
  }
}

// A program that crashes never names its regions.
void refuse_each_region(LoadedResults& results) {
  const auto is_refused_whole = [](const LoadedCount& count) {
    return count.refusal() && count.subject.region.empty() && (count.has_hash() || count.has_failed());
  };
  std::map<const Work*, std::set<std::string>> regions;
  for (const LoadedCount& count : results.counts) {
    if (is_refused_whole(count)) regions[count.work];
  }
  if (regions.empty()) return;
  for (const LoadedCount& count : results.counts) {
    if (!count.samples.empty() && regions.contains(count.work))
      regions[count.work].insert(count.subject.region);
  }
  for (size_t index = 0, size = results.counts.size(); index < size; ++index) {
    LoadedCount& count = results.counts[index];
    if (!is_refused_whole(count)) continue;
    for (const std::string& region : regions[count.work]) {
      const bool is_first = region == *regions[count.work].begin();
      (is_first ? count : results.counts.emplace_back(count)).subject.region = region;
    }
  }
}

}  // namespace

void identify_programs(LoadedResults& results, bool by_name) {
  if (by_name) identify_by_name(results);
  for (LoadedCount& count : results.counts) {
    if (count.has_hash() && !by_name)
      count.work = shared_work(
          results, {count.benchmark.hash, {"", "", count.subject.arguments, count.subject.inputs}});
  }
  assume_arguments(results, by_name);
  separate_names(results);
  identify_imports(results);
  refuse_each_region(results);
}

std::string invocation_of(const LoadedCount& count) {
  std::string words = count.subject.name;
  for (const std::string_view argument : count.arguments) (words += ' ') += argument;
  return words;
}

std::string invocation_in_command(const LoadedCount& import) {
  const std::string name = import.subject.label.substr(0, import.subject.label.find(' '));
  for (std::string_view rest = import.program_record->command; !rest.empty();) {
    if (Path{take_until(rest, " ")}.filename() == name) return name + wrap_if_nonempty(" ", rest);
  }
  return "";
}

}  // namespace barecount::compare
