// Why do N lines give more than N replacements? The first program of the study touches N lines, its
// parameter. A program with no parameter touches none, and shows the measuring code's own. Any other is
// another order.
#include <utility>

#include "kernel/core/study/fit.h"
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

constexpr size_t kMostBars = 12;

struct Setup {
  enum class Order : uint8_t { First, Other, NoLines };

  Order order;
  std::string_view prefetch;
  uint64_t page_bytes;
  bool warm_tlb = false;
};

// Calls `visit` with each value and how often it occurs, lowest first. Returns how many values are left over.
template <class Visit>
size_t for_each_bar(std::span<const int64_t> values, Visit visit) {
  size_t left = values.size();
  std::optional<int64_t> last;
  for (size_t bars = 0; bars < kMostBars && left != 0; ++bars) {
    int64_t next = INT64_MAX;
    for (const int64_t value : values) next = value > last ? std::min(next, value) : next;
    const auto times = std::count(values.begin(), values.end(), next);
    visit(next, static_cast<int64_t>(times));
    left -= static_cast<size_t>(times);
    last = next;
  }
  return left;
}

class CacheStudy {
 public:
  CacheStudy(const Inquiry& inquiry, const Benchmark& first, const Count& count, int64_t lines)
      : inquiry_(inquiry), first_(first), count_(count), lines_(lines) {}

  void show_histograms() const {
    inquiry_.observations.for_each(Study::Cache, [&](const Benchmark& benchmark) {
      const Count* const count = measured_count(benchmark, count_.item);
      if (!count || order_of(benchmark) == Setup::Order::NoLines) return;
      auto text = Sentence::of(benchmark.run.label, " with ", benchmark.conditions, ':');
      const size_t rest = for_each_bar(
          count->samples, [&](int64_t value, int64_t times) { print(text, ' ', value, " x", times); });
      if (rest != 0) print(text, ", and ", rest, " higher");
      inquiry_.finding(
          Study::Cache, count, text,
          Sentence::of("histogram of ", event_label(count->item), " in ", count->samples.size(), " samples"),
          [&](RecordWriter& record) {
            record.field("benchmark", benchmark.run.label);
            record.array("histogram", [&] {
              for_each_bar(count->samples, [&](int64_t value, int64_t times) {
                record.field({}, std::array{value, times});
              });
            });
          });
    });
  }

  // Removes one cause at a time, so that the parts add up to the surplus.
  void account() const {
    const bool has_control = median_of({Setup::Order::First, "on", kPageBytes}) &&
                             median_of({Setup::Order::First, "off", kPageBytes});
    const Setup start{Setup::Order::First, has_control ? "on" : "", kPageBytes};
    const auto whole = median_of(start);
    if (!whole) return;

    Setup setup = start;
    int64_t left = *whole;
    const auto remove = [&](const Setup& next) -> std::optional<int64_t> {
      const auto after = median_of(next);
      if (!after) return std::nullopt;
      setup = next;
      return std::exchange(left, *after) - *after;
    };
    const auto prefetching = has_control ? remove({setup.order, "off", setup.page_bytes}) : std::nullopt;
    const auto walks = remove({setup.order, setup.prefetch, bytes_per_entry(2)});
    const auto last_walks = remove({setup.order, setup.prefetch, setup.page_bytes, true});
    const auto own = median_of({Setup::Order::NoLines, setup.prefetch, setup.page_bytes, setup.warm_tlb});
    const int64_t unexplained = left - own.value_or(0) - lines_;

    auto text = Sentence::of(Grouped{lines_}, " lines give ", Grouped{*whole}, ' ', event_label(count_.item),
                             ". Of the surplus of ", Grouped{*whole - lines_}, ',');
    if (prefetching) print(text, " turning the prefetchers off removes ", Grouped{*prefetching}, ',');
    if (walks) print(text, " 2 MiB pages (fewer page walks) remove ", Grouped{*walks}, ',');
    if (last_walks) print(text, " a warm TLB (no page walks) removes ", Grouped{*last_walks}, ',');
    if (own) print(text, " the measuring code accounts for ", Grouped{*own}, ',');
    print(text, " which leaves ", Grouped{unexplained}, " unexplained.");
    inquiry_.finding(Study::Cache, &count_, text,
                     Sentence::of("medians of ", count_.samples.size(), " samples",
                                  has_control ? "" : "; the prefetchers could not be turned off",
                                  inquiry_.counters.pmu->smi_source().empty()
                                      ? "; SMIs cannot be counted, and may be in the rest"
                                      : "; no sample holds an SMI"),
                     [&](RecordWriter& record) {
                       record.field("lines", lines_);
                       record.field("surplus", *whole - lines_);
                       record.object("causes", [&] {
                         record.field("prefetching", prefetching);
                         if (walks || last_walks)
                           record.field("page-walks", walks.value_or(0) + last_walks.value_or(0));
                         record.field("own", own);
                       });
                       record.field("unexplained", unexplained);
                     });

    const auto shuffled = median_of({Setup::Order::Other, start.prefetch, start.page_bytes});
    if (!shuffled) return;
    inquiry_.finding(Study::Cache, &count_,
                     Sentence::of("Shuffling the lines, with nothing else changed, ",
                                  *shuffled > *whole ? "adds " : "removes ",
                                  Grouped{*shuffled > *whole ? *shuffled - *whole : *whole - *shuffled}, '.'),
                     Sentence::of("median ", Grouped{*shuffled}, " against ", Grouped{*whole},
                                  " in order, of ", count_.samples.size(), " samples"));
  }

 private:
  Setup::Order order_of(const Benchmark& benchmark) const {
    if (benchmark.run.program.view() == first_.run.program.view()) return Setup::Order::First;
    return benchmark.program->notes.parameter() ? Setup::Order::Other : Setup::Order::NoLines;
  }

  std::optional<int64_t> median_of(const Setup& setup) const {
    std::optional<int64_t> found;
    inquiry_.observations.for_each(Study::Cache, [&](const Benchmark& benchmark) {
      const Count* const count = measured_count(benchmark, count_.item);
      if (count && order_of(benchmark) == setup.order &&
          benchmark.in_effect.is(Condition::Prefetch, setup.prefetch) &&
          benchmark.in_effect.page_bytes() == setup.page_bytes &&
          benchmark.in_effect.is(Condition::Tlb, "warm") == setup.warm_tlb) {
        found = median(count->samples);
      }
    });
    return found;
  }

  const Inquiry& inquiry_;
  const Benchmark& first_;
  const Count& count_;
  int64_t lines_;
};

// Each touched line should raise these once. A code with no portable name may be such an event too.
bool counts_lines(const Count& count) {
  const std::string_view meaning = name_of(count.event->plus.meaning);
  return meaning == "l1d-replacements" || meaning == "l1d-load-misses" || meaning.empty();
}

}  // namespace

void conclude_cache(const Inquiry& inquiry) {
  const Benchmark* const first = inquiry.observations.first(Study::Cache);
  const auto lines = first && first->program ? first->program->notes.parameter() : std::nullopt;
  if (!lines) return;
  FixedVector<std::string_view, kMaxEvents> studied;
  inquiry.observations.for_each(Study::Cache, [&](const Benchmark& benchmark) {
    for (const Count& count : benchmark.counts) {
      if (count.samples.empty() || !counts_lines(count) ||
          std::find(studied.begin(), studied.end(), count.item) != studied.end())
        continue;
      const CacheStudy study{inquiry, *first, count, static_cast<int64_t>(lines->value)};
      if (studied.empty()) study.show_histograms();
      study.account();
      studied.push_back(count.item);
    }
  });
  if (studied.empty())
    inquiry.finding(Study::Cache, nullptr,
                    "The surplus cannot be explained here: no event that counts L1D lines was measured.");
}

}  // namespace barecount
