// What one interrupt, fault, page walk, system call, VM exit or SMI adds to each event.
#include "kernel/core/engine/count_table.h"
#include "kernel/core/study/doses.h"
#include "kernel/core/study/studies.h"

namespace barecount {
namespace {

using Kind = Series::Kind;

constexpr size_t kMostPointsInRecord = 64;

struct Cause {
  Series series;
  std::string_view name;  // In an effect record. Empty for a cause that only has findings.
  std::string_view one, many;
};

constexpr Cause kCauses[] = {
    {{Study::Interrupts, Kind::Interrupts}, "interrupts", "interrupt", "interrupts"},
    {{Study::Faults, Kind::Faults}, "faults", "page fault", "page faults"},
    {{Study::PageWalks, Kind::PageWalks}, "page-walks", "page walk", "page walks"},
    {{Study::Syscalls, Kind::Int80Calls}, "syscalls", "int 0x80 call", "int 0x80 calls"},
    {{Study::Syscalls, Kind::SyscallCalls}, "syscalls", "SYSCALL call", "SYSCALL calls"},
    {{Study::VmExits, Kind::VmExits}, "vmexits", "VM exit by CPUID", "VM exits by CPUID"},
    {{Study::Rep, Kind::Interrupts}, "", "interrupt in a rep", "interrupts in a rep"},
    {{Study::Rep, Kind::Faults}, "", "page fault in a rep", "page faults in a rep"},
    {{Study::Smis, Kind::Smis}, "smis", "SMI", "SMIs"},
};

bool has_effects(Study study) {
  return std::any_of(std::begin(kCauses), std::end(kCauses),
                     [&](const Cause& cause) { return cause.series.study == study; });
}

void put_perf_name(Sink& sink, const CounterEvent& event) {
  const auto digits =
      event.code <= 0xFFFF ? Text<18>::of("0x", HexDigits{event.code, 4}) : Text<18>::of(Hex{event.code});
  print(sink, 'r', digits.view().substr(2),
        event.rings == Rings::User     ? ":u"
        : event.rings == Rings::Kernel ? ":k"
                                       : "");
}

class EventStudy {
 public:
  EventStudy(const Inquiry& inquiry, const Count& count, std::span<Point> room)
      : inquiry_(inquiry), count_(count), label_(event_label(count.item)), room_(room) {}

  void conclude() {
    for (const Cause& cause : kCauses) {
      if (inquiry_.observations.first(cause.series.study)) examine(cause);
    }
    recommend();
  }

 private:
  std::optional<Line> line_for(Series series) {
    return fit_line(gather(inquiry_.observations, series, count_.item, room_).points);
  }

  void examine(const Cause& cause) {
    // An interrupt that arrives before the program has moved may not count on silicon.
    Series series = cause.series;
    const auto by_arrival = line_for(series);
    if (series.kind == Kind::Interrupts && by_arrival && !by_arrival->exact) {
      const auto by_progress = line_for({series.study, Kind::InterruptsAfterProgress});
      if (by_progress && by_progress->exact) series.kind = Kind::InterruptsAfterProgress;
    }
    const Gathered gathered = gather(inquiry_.observations, series, count_.item, room_);
    const std::optional<Line> line = fit_line(gathered.points);
    if (!line) return note_too_few(cause, gathered);

    const bool is_first_gate = series.kind != Kind::SyscallCalls || !has_call_effect_;
    tell(cause, series, gathered, *line);
    if (!cause.name.empty() && is_first_gate) write_effect(cause, gathered, *line);
    if (series.study == Study::Smis || (gathered.holds_own_work && line->exact)) return;
    Sentence& list = line->flat ? unmoved_by_ : moved_by_;
    print(list, list.empty() ? "" : ", ", cause.many);
    if (series.study == Study::Interrupts || series.study == Study::Faults) ++main_causes_tested_;
  }

  // A cause that this machine could not give has its reason in the counts.
  void note_too_few(const Cause& cause, const Gathered& gathered) {
    const bool any_dose = std::any_of(gathered.points.begin(), gathered.points.end(),
                                      [](const Point& point) { return point.dose != 0; });
    if (!any_dose) return;
    inquiry_.finding(cause.series.study, &count_,
                     Sentence::of("The effect of ", cause.many, " on ", label_, " was not measured."),
                     Sentence::of("fewer than three different doses were delivered in ",
                                  gathered.points.size(), " samples"));
  }

  void tell(const Cause& cause, Series series, const Gathered& gathered, const Line& line) {
    Sentence text;
    if (line.flat) {
      print(text, label_, " is not moved by ", cause.many, '.');
    } else if (line.exact) {
      print(text, "Each ", cause.one, " adds ", line.slope, " to ", label_,
            gathered.holds_own_work ? ", with its own instructions." : ".");
    } else {
      print(text, "Each ", cause.one, " adds about ", line.slope, " to ", label_, ", but not exactly.");
    }
    auto evidence =
        Sentence::of(gathered.points.size(), " samples of ", gathered.benchmark->run.program, ", with ",
                     Grouped{line.least_dose}, " to ", Grouped{line.most_dose}, ' ', cause.many,
                     series.kind == Kind::InterruptsAfterProgress ? " after progress" : "",
                     gathered.dose_is_computed ? " (the fewest possible, since none were counted)" : "",
                     line.exact ? ", all on one line" : ", not on one line");
    inquiry_.finding(series.study, &count_, text, evidence, [&](RecordWriter& record) {
      record.field("per", line.slope);
      record.field("exact", line.exact);
    });
  }

  template <class Fill>
  void effect(std::string_view cause, const Gathered& gathered, Thousandths per, bool exact, Fill fill) {
    inquiry_.record("effect", &count_, [&](RecordWriter& record) {
      record.field("cause", cause);
      record.field("per", per);
      record.field("exact", exact);
      record.field("benchmark", gathered.benchmark->run.program);
      record.field("samples", gathered.points.size());
      fill(record);
    });
  }

  void write_effect(const Cause& cause, const Gathered& gathered, const Line& line) {
    const bool is_calls = cause.series.study == Study::Syscalls;
    effect(cause.name, gathered, line.slope, line.exact, [&](RecordWriter& record) {
      if (gathered.holds_own_work) record.field("includes_own_work", true);
      const size_t stride = (gathered.points.size() + kMostPointsInRecord - 1) / kMostPointsInRecord;
      record.array("points", [&] {
        for (size_t index = 0; index < gathered.points.size(); index += stride) {
          record.field({}, std::array{gathered.points[index].dose, gathered.points[index].count});
        }
      });
      if (!is_calls) return;
      record.object("by_gate", [&] {
        if (const auto gate = line_for({Study::Syscalls, Kind::Int80Calls}))
          record.field("int80", gate->slope);
        if (const auto gate = line_for({Study::Syscalls, Kind::SyscallCalls}))
          record.field("syscall", gate->slope);
      });
    });
    has_call_effect_ = has_call_effect_ || is_calls;
    // What is left of the surplus at no calls is the entry's.
    if (is_calls && !gathered.holds_own_work && line.intercept)
      effect("entry", gathered, {*line.intercept * 1000}, true, [](RecordWriter&) {});
  }

  void recommend() {
    if (main_causes_tested_ < 2) return;
    if (!moved_by_.empty()) {
      return inquiry_.finding(Study::None, &count_, Sentence::of(label_, " is not deterministic here."),
                              Sentence::of("moved by ", moved_by_),
                              [](RecordWriter& record) { record.field("recommended", false); });
    }
    Text<60> code;
    put_perf_name(code, count_.event->plus);
    if (count_.event->minus) {
      put(code, " - ");
      put_perf_name(code, *count_.event->minus);
    }
    // perf lays out NetBurst's codes in another way than we do.
    const bool suits_perf = inquiry_.counters.cpu.uarch != Uarch::NetBurst;
    auto text = Sentence::of("Recommended: nothing moved ", label_, '.');
    if (suits_perf) print(text, " For perf it is ", code, '.');
    inquiry_.finding(Study::None, &count_, text, Sentence::of("unmoved by ", unmoved_by_),
                     [&](RecordWriter& record) {
                       record.field("recommended", true);
                       if (suits_perf) record.field("perf", code);
                     });
  }

  const Inquiry& inquiry_;
  const Count& count_;
  Text<200> label_;
  std::span<Point> room_;
  Sentence moved_by_, unmoved_by_;
  unsigned main_causes_tested_ = 0;
  bool has_call_effect_ = false;
};

}  // namespace

void conclude_effects(const Inquiry& inquiry) {
  Frames frames = inquiry.frames;
  const auto room = take_array<Point>(frames, most_points(inquiry.observations));
  if (!room.ok()) return inquiry.workshop.report.error(room.reason());

  FixedVector<std::string_view, kMaxEvents> studied;
  inquiry.observations.for_each([&](const Benchmark& benchmark) {
    if (!has_effects(benchmark.run.settings.study)) return;
    for (const Count& count : benchmark.counts) {
      const bool is_new = std::find(studied.begin(), studied.end(), count.item) == studied.end();
      if (is_new && !count.samples.empty() && studied.push_back(count.item))
        EventStudy{inquiry, count, room.value()}.conclude();
    }
  });
}

}  // namespace barecount
