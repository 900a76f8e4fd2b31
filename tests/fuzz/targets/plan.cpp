// Plans, with their words, conditions and parameters. Written out again, a plan means the same.
#include "kernel/core/plan/plan.h"

#include <set>

#include "kernel/core/base/words.h"
#include "kernel/core/plan/conditions.h"
#include "kernel/core/plan/settings.h"
#include "tests/fuzz/target.h"

namespace barecount::fuzz::plan_target {
namespace {

void check_conditions(std::string_view text) {
  const Result<Sweep> sweep = Sweep::parse(text);
  REQUIRE(sweep.ok());
  const std::string written = printed(sweep.value());
  const Result<Sweep> again = Sweep::parse(written);
  REQUIRE(again.ok() && printed(again.value()) == written);

  const size_t count = sweep.value().variants();
  REQUIRE(count >= 1 && count <= kMaxVariants);
  std::set<std::string> variants;
  for (size_t index = 0; index < count; ++index) variants.insert(printed(sweep.value().variant(index)));
  REQUIRE(variants.size() == count);
}

void check_settings(const Settings& settings) {
  REQUIRE(settings.samples >= 1 && settings.samples <= kMaxSamples);
  REQUIRE(settings.core.number < kMaxCores && settings.timeout_seconds <= kMaxTimeoutSeconds);
  check_conditions(settings.conditions);
  std::string_view parameters = settings.parameters;
  while (const auto parameter = take_parameter(parameters)) {
    REQUIRE(parameter->ok() && find_parameter(settings.parameters, parameter->value().name));
  }
  REQUIRE(find_parameter(settings.parameters, kSecondsParameter).value_or(1) - 1 < kMaxWatchSeconds);
}

void put_run(Sink& sink, const Run& run) {
  put(sink, "run ");
  put_word(sink, run.program);
  put(sink, " as ");
  put_word(sink, run.label);
  put(sink, " --");
  for (std::string_view arguments = run.arguments; !arguments.empty();) {
    StringSink word;
    REQUIRE(take_word(arguments, word).ok());
    put(sink, ' ');
    put_word(sink, word.text);
  }
  put(sink, '\n');
}

struct Rewritten {
  std::string text;  // The sound lines, as the command would write them into an image.
  std::vector<unsigned> mistakes;

  bool operator==(const Rewritten&) const = default;
};

Rewritten rewritten(std::string_view plan) {
  StringSink out;
  std::vector<unsigned> mistakes;
  PlanReader reader{plan};
  Settings before;
  unsigned line = 0;
  while (const auto step = reader.next()) {
    REQUIRE(step->line > line);
    line = step->line;
    if (!step->run.ok()) {
      REQUIRE(!step->run.reason().empty());
      mistakes.push_back(line);
      continue;
    }
    const Run& run = step->run.value();
    REQUIRE(!run.program.empty() && !run.label.empty() && lies_within(run.arguments, plan));
    if (out.text.empty() || run.settings.conditions != before.conditions ||
        run.settings.parameters != before.parameters) {
      check_settings(run.settings);
    }
    put_changes(out, before, run.settings);
    put_run(out, run);
    before = run.settings;
  }
  put(out, reader.boot_settings());
  return {out.text, mistakes};
}

bool check(std::string_view input) {
  const Rewritten once = rewritten(input);
  REQUIRE(rewritten(once.text) == Rewritten{once.text, {}});
  if (input.find('\r') == std::string_view::npos && !input.starts_with('\xEF'))
    REQUIRE(rewritten("\xEF\xBB\xBF" + with_crlf(input)) == once);
  return once.mistakes.empty();
}

Inputs seeds() {
  Inputs plans = contents_of_files_in("bench/suites");
  plans.emplace_back(
      "# A comment\nevents: r01c4:k, branches - far-branches, cpu/event=0xc4,umask=1/\nsamples=5\ncore e\n"
      "with interrupts=0,100 pages=2m prefetch=l2-stream:off+l1d-stride:on,on\nparam lines=300 seconds=2\n"
      "timeout 7\nreference on\nrun \"a \\\"b\\x41\" as c -- one \"two three\" # why\ntimeout none\nrun "
      "loop\n");
  plans.emplace_back(
      "stdin book.txt\nfile a \"b c\"\nenv A=1 \"B=2 3\"\nrun p\nfile none\nenv none\nrun p\n");
  plans.emplace_back(
      "serial com2 9600\nsave end\npace 3\nrotate left\ncore 17\nrun loop\nserial 0xfe032000 4\n");
  return plans;
}

const Registration kTarget{__FILE__, {check, seeds}};

}  // namespace
}  // namespace barecount::fuzz::plan_target
