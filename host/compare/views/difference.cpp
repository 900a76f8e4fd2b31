// One difference, as sentences and plots.
#include <fmt/core.h>

#include <algorithm>

#include "host/compare/views/views.h"
#include "host/render/plots.h"
#include "host/system/terminal.h"

namespace barecount::compare {
namespace {

// "513 from interrupts, 1 from a page fault, 0 unexplained"
std::string shares_text(const Difference& difference, const Split& split) {
  constexpr ByCause<std::string_view> kOneCause{
      {"entry", "a system-call return", "an interrupt", "a page fault"}};
  std::array order = kCauses;
  std::ranges::sort(order, std::greater{}, [&](Cause one) {
    return std::pair{std::abs(split.causes[one]), one};
  });
  std::string text;
  for (const Cause cause : order) {
    const int64_t amount = split.causes[cause], dose = split.doses[cause];
    if (amount == 0) continue;
    text += as_string(difference.approximate ? "about " : "", grouped(amount), " from ",
                      dose != 1 && dose != amount && cause != Cause::Entry ? grouped(dose) + ' ' : "",
                      dose == 1 ? kOneCause[cause] : kCauseWords[cause], ", ");
  }
  return text + grouped(split.unexplained) + " unexplained";
}

// "consistent with 512 interrupts and entry". Empty if nothing is.
std::string guess_text(const Difference& difference) {
  if (!difference.guess) return "";
  const ConsistentDoses& guess = *difference.guess;
  const std::optional<int64_t> either = guess.interrupts_or_faults;
  std::vector<std::string> parts;
  if (either)
    parts.push_back(counted(*either, "interrupt") + (either == 1 ? " or page fault" : " or page faults"));
  if (guess.interrupts) parts.push_back(counted(*guess.interrupts, "interrupt"));
  if (guess.faults) parts.push_back(counted(*guess.faults, "page fault"));
  if (guess.entry) parts.emplace_back(kCauseWords[Cause::Entry]);
  if (guess.syscalls) parts.emplace_back(kCauseWords[Cause::Syscalls]);
  if (either && parts.size() == 2) parts[0] += ',';
  std::string text = "consistent with " + listed(parts, "and") +
                     (difference.median().unexplained < 0 ? " in the baseline" : "");
  if (const DoseSeries* const bound = difference.bound)
    text += "; at most " + grouped(bound->samples[difference.median().sample.index]) +
            wrap_if_nonempty(" by ", bound->how);
  return text;
}

std::string samples_text(const Difference& difference) {
  const std::vector<Split>& splits = difference.splits;
  const auto open = std::ssize(splits) - std::ranges::count(splits, 0, &Split::unexplained);
  if (splits.size() == 1) return "1 sample";
  return as_string("median of ", splits.size(), " samples",
                   difference.is_between_builds() ? ""
                   : open == 0                    ? ", each with 0 unexplained"
                                                  : as_string(", ", open, " with a remainder"));
}

// The few samples that leave most, of those that leave another remainder than the median does.
std::vector<const Split*> outliers_of(const Difference& difference) {
  constexpr size_t kShown = 5;
  std::vector<const Split*> outliers;
  for (const Split& split : difference.splits) {
    if (split.unexplained != 0 && split.unexplained != difference.median().unexplained)
      outliers.push_back(&split);
  }
  std::ranges::stable_sort(outliers, {}, [](const Split* split) { return -std::abs(split->unexplained); });
  outliers.resize(std::min(outliers.size(), kShown));
  return outliers;
}

render::Phrase with_footnotes(render::Phrase phrase, const std::vector<Warning>& warnings) {
  std::set<std::string_view> seen;
  for (const Warning& warning : warnings) {
    if (seen.insert(warning.text).second) phrase.add_footnote(warning.text);
  }
  return phrase;
}

// A bar for each sample, or for a choice that keeps the median and the extremes.
render::Figure figure_of_causes(const Difference& difference) {
  constexpr size_t kSteps = 8;
  std::set<const Split*> shown{&difference.median(), &difference.worst()};
  for (size_t step = 0; step <= kSteps; ++step)
    shown.insert(&difference.splits[(difference.splits.size() - 1) * step / kSteps]);
  std::vector<StackedBar> bars;
  for (const Split* split : shown) {
    StackedBar& bar = bars.emplace_back();
    for (const Cause cause : kCauses)
      bar.push_back({split->causes[cause], name_of(cause), kCauseWords[cause]});
    bar.push_back({split->unexplained, "unexplained", "unexplained"});
  }
  const bool has_all = shown.size() == difference.splits.size();
  return stacked_bars_figure(
      "By sample",
      has_all ? ""
              : as_string(shown.size(), " of ", difference.splits.size(), ", from the least to the most"),
      bars);
}

// "514 too many: 513 from interrupts, 1 from a page fault, 0 unexplained"
std::string describe(const Difference& difference, const Split& split) {
  if (split.total == 0 && split.unexplained == 0) return "no difference";
  if (difference.is_between_builds()) return with_sign(split.total) + " in another build";
  const bool blames_kernel = difference.includes_kernel() && split.unexplained > 0 && !difference.guess;
  return (split.total == 0
              ? "no difference: "
              : grouped(std::abs(split.total)) + (split.total > 0 ? " too many: " : " too few: ")) +
         (blames_kernel ? "the kernel's work is counted too, as the event has no :u; " : "") +
         shares_text(difference, split);
}

}  // namespace

void write_difference(const View& view, const Difference& difference, size_t anchor) {
  const std::vector<Warning> warnings = warnings_in(difference);
  if (difference.is_equal() && warnings.empty()) return;
  const auto add = [&](const render::Block& block) { view.document.add(block); };
  const bool wraps = view.joined.has_many_machines();
  const std::string &baseline = view.joined.columns[difference.reference().count->column].label,
                    &compared = view.joined.columns[difference.count().column].label;
  add(render::Heading{
      .text = fmt::format("{}, {}: {} against {} ({})", subject_text(*difference.row),
                          difference.row->first().event.label, compared, baseline, samples_text(difference)),
      .is_subsection = true,
      .anchor = anchor});
  add(render::Sentence{.phrase = with_footnotes(describe(difference, difference.median()) +
                                                    wrap_if_nonempty(" (", guess_text(difference), ")"),
                                                warnings),
                       .wraps = wraps});
  for (const Split* split : outliers_of(difference))
    add(render::Sentence{.phrase = fmt::format("a sample of {}: {}", grouped(split->sample.value),
                                               describe(difference, *split)),
                         .wraps = wraps});
  if (!view.document.has_page() || difference.is_equal()) return;
  add(figure_of_causes(difference));
  std::vector<int64_t> before(difference.baseline.size()), after(difference.splits.size());
  std::ranges::transform(difference.baseline, before.begin(), &CellSample::value);
  std::ranges::transform(difference.splits, after.begin(), [](auto& split) { return split.sample.value; });
  const auto draw = [&] { return histogram_plot({{before, "baseline"}, {after, "compared"}}); };
  add(render::Figure{"Samples", "", draw, {{"baseline", baseline}, {"compared", compared}}, true});
}

void write_spread(const View& view, const Difference& spread) {
  const Split& split = spread.median();
  view.document.add(render::Heading{
      .text = fmt::format("{}, {}: from {} to {}", subject_text(*spread.row), spread.count().event.label,
                          grouped(spread.reference().value), grouped(split.sample.value)),
      .is_subsection = true});
  const std::string text =
      spread.guess && split.total == split.unexplained
          ? " is " + guess_text(spread)
          : ": " + shares_text(spread, split) + wrap_if_nonempty(" (", guess_text(spread), ")");
  view.document.add(
      render::Sentence{with_footnotes("The spread of " + grouped(split.total) + text, warnings_in(spread))});
}

}  // namespace barecount::compare
