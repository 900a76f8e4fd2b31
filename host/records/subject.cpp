#include "host/records/subject.h"

#include "host/records/stored_record.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount {

Subject Subject::of(const CountRecord& count, bool names_core) {
  const bool is_snippet = count.region == kCopiesRegion && (count.refusal() || count.figures()->copies);
  Subject subject{
      .label = std::string{count.benchmark.label},
      .name = std::string{count.name.empty() ? count.benchmark.label : count.name},
      .arguments = {count.arguments.begin(), count.arguments.end()},
      .inputs = std::string{count.benchmark.inputs},
      .snippet = std::string{count.snippet},
      .region = std::string{count.region == kWholeProgram || is_snippet ? "" : count.region},
      .conditions =
          condition_words(count.conditions_asked.value_or(count.conditions), count.other_conditions),
      .core = names_core || count.core.type != CoreType::Uniform ? count.core.number : std::nullopt,
      .core_type = count.core.type};
  for (const SweptValue& part : count.swept_values)
    subject.swept.push_back({std::string{part.name}, std::string{part.value}});
  return subject;
}

std::string Subject::text(Code code) const {
  std::vector<std::string> marks;
  for (const Swept& part : swept) {
    if (!part.name.empty()) marks.push_back(part.name + '=' + part.value);
    if (part.name.empty()) marks.push_back(code == Code::Whole && !snippet.empty() ? snippet : part.value);
  }
  marks.push_back(region);
  if (core) marks.push_back(as_string("core ", *core));
  if (!core) marks.emplace_back(name_list("", "P-core", "E-core")[static_cast<size_t>(core_type)]);
  marks.insert(marks.end(), conditions.begin(), conditions.end());
  const std::string all = joined(marks, ", ");
  return all.empty() ? label : as_string(label, " [", all, ']');
}

Subject Subject::without_swept(size_t index) const {
  Subject shared = *this;
  shared.label = name;
  shared.arguments.clear();  // The value may stand in them.
  shared.swept.erase(shared.swept.begin() + static_cast<ptrdiff_t>(index));
  return shared;
}

}  // namespace barecount
