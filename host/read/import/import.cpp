#include "host/read/import/import.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/read/import/reading.h"
#include "host/read/import/spelling.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

using namespace import;

struct ImportedEvent {
  const Block* first;
  std::string_view failure{};
  std::vector<const Total*> totals{};
  std::vector<size_t> invocations{};  // For each total; 0 where the file does not show which.
};

struct ImportedProgram {
  const Block* first;
  std::vector<ImportedEvent> events{};
  // By event, cgroup and region. Each block of our own CSV is a count of its own.
  std::map<std::pair<std::array<std::string_view, 3>, const Block*>, size_t> places{};
  std::set<CoreType> ran_on{};
  std::set<std::string_view> regions{};
  size_t invocations = 0;
  bool has_dead_counter = false;
};

ParsedFile find_all(const Lines& lines) {
  ParsedFile parsed;
  find_table(lines, RecognizeBy::Layout, parsed);
  if (!parsed.blocks.empty()) return parsed;
  find_perf_text(lines, RecognizeBy::Layout, parsed);
  find_perf_csv(lines, RecognizeBy::Layout, parsed);
  find_perf_json(lines, parsed);
  for (const auto find : {find_valgrind, find_likwid, find_papi, find_pfmon}) find(lines, parsed);
  // Valgrind's messages have the same totals, which must not become a second sample.
  if (parsed.blocks.empty()) find_cachegrind_file(lines, parsed);
  for (const auto find : {find_table, find_perf_csv, find_perf_text}) {
    if (!parsed.blocks.empty()) break;
    parsed.stray_lines.clear();
    find(lines, RecognizeBy::EventNames, parsed);
  }
  if (parsed.blocks.empty() && parsed.unclear) throw InputError{*parsed.unclear};
  return parsed;
}

// No program ends without an instruction or a cycle in user mode.
bool shows_dead_counter(const Total& total, const Block& block) {
  if (total.amount != 0 || is_simulator(block.tool) || !block.region.empty() || !total.cgroup.empty())
    return false;
  const Spelling spelling = read_spelling(total.event);
  return (spelling.meaning == Portable::Instructions || spelling.meaning == Portable::Cycles) &&
         spelling.rings != Rings::Kernel && total.rings != Rings::Kernel && spelling.scope.empty() &&
         spelling.core_type == CoreType::Uniform;
}

void add_invocation(ImportedProgram& program, const Block& invocation) {
  // Runs with nothing between them can be told apart only if each has every event.
  std::map<size_t, size_t> sizes;
  for (const Total& total : invocation.totals) ++sizes[total.repeat];
  const bool is_even = sizes.begin()->second == sizes.rbegin()->second;
  for (const Total& total : invocation.totals) {
    const auto [entry, is_new] = program.places.try_emplace(
        {{total.event, total.cgroup, invocation.region}, invocation.own ? &invocation : nullptr},
        program.events.size());
    if (is_new) program.events.push_back({&invocation});
    if (total.amount) program.ran_on.insert(read_spelling(total.event).core_type);
    program.has_dead_counter |= shows_dead_counter(total, invocation);
    ImportedEvent& event = program.events[entry->second];
    if (event.failure.empty()) event.failure = total.failure.empty() ? invocation.failure : total.failure;
    event.totals.push_back(&total);
    event.invocations.push_back(is_even ? program.invocations + total.repeat + 1 : 0);
  }
  program.invocations += sizes.size();
  program.regions.insert(invocation.region);
}

// The figures of a time or an energy need not be whole.
std::string digits_of(Amount amount) {
  return amount % kOne == 0 ? std::to_string(static_cast<int64_t>(amount / kOne))
                            : fmt::format("{}", static_cast<double>(amount) / 1e9);
}

// Samples must have one unit. Times in several become milliseconds.
std::string_view shared_unit(const ImportedEvent& event) {
  std::set<std::string_view> units;
  for (const Total* total : event.totals) {
    if (total->amount) units.insert(total->unit);
  }
  return units.size() > 1 ? "msec" : units.empty() ? std::string_view{event.totals[0]->unit} : *units.begin();
}

Amount amount_in(std::string_view unit, const Total& total) {
  constexpr std::pair<std::string_view, Amount> kNanoseconds[] = {
      {"ns", 1}, {"us", 1000}, {"ms", 1'000'000}, {"msec", 1'000'000}, {"s", kOne}, {"seconds", kOne}};
  if (total.unit == unit) return *total.amount;
  for (const auto& [name, nanoseconds] : kNanoseconds) {
    if (name == total.unit) return *total.amount / 1000 * nanoseconds / 1000;
  }
  throw error_at(total.line, fmt::format("{} has {} here, and another elsewhere: give each run the same",
                                         excerpt(total.event),
                                         total.unit.empty() ? "no unit" : "the unit " + excerpt(total.unit)));
}

std::string why_no_figure(const CountRecord& count, bool is_supported, const ImportedProgram& program) {
  if (!is_supported) {
    return fmt::format("not supported on the machine that {} ran on",
                       program.first->tool == kPerf ? "perf" : program.first->tool);
  }
  const bool is_efficient = count.core.type == CoreType::Efficient;
  if (count.core.type != CoreType::Uniform && !program.ran_on.contains(count.core.type) &&
      program.ran_on.contains(is_efficient ? CoreType::Performance : CoreType::Efficient))
    return fmt::format("not counted: the task never ran on {}", is_efficient ? "an E-core" : "a P-core");
  return "not counted: the file gives no figure for it";
}

// Returns the record as serial JSON.
std::string with_samples(CountRecord count, const ImportedEvent& event, const ImportedProgram& program) {
  const auto json = [&] {
    return event.first->own ? restored_count(count, event.first->own, event.totals[0]->line)
                            : serial_json(count);
  };
  std::vector<std::string> digits;
  std::vector<int64_t> invocations;
  Total all;
  all.failure = event.failure;
  bool is_whole = true;
  for (size_t index = 0; index < event.totals.size(); ++index) {
    const Total& total = *event.totals[index];
    all.supported |= total.supported;
    if (!total.amount) continue;
    const Amount amount = amount_in(count.unit, total);
    if (amount / kOne > INT64_MAX || amount / kOne < -INT64_MAX)
      all.failure = "the figure is 2^63 or more: a counter wrapped, or went backwards";
    is_whole &= amount % kOne == 0;
    digits.push_back(digits_of(amount));
    if (program.invocations > program.regions.size())
      invocations.push_back(static_cast<int64_t>(event.invocations[index]));
    all.add_doubts(total);
    all.parts = std::max(all.parts, total.parts);
  }
  if (!all.failure.empty() || digits.empty()) {
    const std::string reason = why_no_figure(count, all.supported, program);
    count.outcome = all.failure.empty() ? Refusal{RefusalKind::Unsupported, reason}
                                        : Refusal{RefusalKind::Failed, all.failure};
    return json();
  }
  const std::string
      running = fmt::format("{}", all.running),
      caveat = joined(
          {all.scaled
               ? fmt::format("had a counter for {:.2f}% of the time, and perf scaled it up", all.running)
               : "",
           all.repeated ? "is perf's one figure for several runs: their mean, or in some versions the last"
                        : "",
           std::string{all.caveat}},
          "; ");
  std::vector<Decimal> samples(digits.size());
  std::ranges::transform(digits, samples.begin(), [](std::string_view one) { return Decimal{one}; });
  const bool same = std::ranges::count(digits, digits[0]) == std::ssize(digits);
  count.outcome = Figures{.verdict = !caveat.empty() ? Verdict::Estimate
                                     : same          ? Verdict::Repeatable
                                                     : Verdict::Varies,
                          .decimal_samples = samples,
                          .running = all.scaled ? std::optional{Decimal{running}} : std::nullopt,
                          .summed = all.parts > 1 ? std::optional<int64_t>{all.parts} : std::nullopt,
                          .invocations = invocations};
  count.caveat = caveat;
  if (count.unit.empty() && !is_whole) count.unit = "unstated";
  return json();
}

std::string count_record(const ImportedEvent& event, const ImportedProgram& program) {
  const Total& first = *event.totals[0];
  const Spelling spelling = read_spelling(first.event);
  const OtherCondition cgroup{"cgroup", first.cgroup};
  const std::optional<Rings> rings = is_simulator(program.first->tool) ? Rings::User
                                     : first.rings                     ? first.rings
                                                                       : spelling.rings;
  const CountRecord count{.benchmark = {program.first->name},
                          .region = event.first->region.empty() ? kWholeProgram : event.first->region,
                          .core = {.type = spelling.core_type},
                          .other_conditions = {&cgroup, first.cgroup.empty() ? 0U : 1U},
                          .event = {first.event, spelling.meaning, rings,
                                    spelling.code ? std::optional{Hex{*spelling.code}} : std::nullopt},
                          .unit = shared_unit(event)};
  return with_samples(count, event, program);
}

bool is_from_model(const Block& block) { return is_on_model(enumerator_named<Source>(block.own["source"])); }

std::string program_record(const ImportedProgram& program, const std::vector<size_t>& stray_lines) {
  const Block& first = *program.first;
  std::string strays;
  const std::string whole_cpus =
      fmt::format("{} counted whole CPUs, not this program alone", first.tool == kPerf ? "perf" : first.tool);
  std::vector<std::string_view> notes;
  if (is_from_model(first))
    notes.emplace_back("these counts came from the model, and say nothing about silicon");
  if (first.system_wide) notes.emplace_back(whole_cpus);
  if (program.has_dead_counter)
    notes.emplace_back(
        "no program takes 0 instructions or cycles: that is a dead counter, as in a guest with no PMU");
  if (!stray_lines.empty()) {
    notes.emplace_back(strays = fmt::format("left out {} outside the tool's own output, from line {}",
                                            counted(std::ssize(stray_lines), "figure"), stray_lines[0]));
  }
  return serial_json(ProgramRecord{.benchmark = {first.name}, .command = first.command, .notes = notes});
}

// One for each tool, and for each run in our own CSV.
std::vector<std::vector<const Block*>> runs_in(const std::vector<Block>& blocks) {
  std::vector<std::vector<const Block*>> runs;
  for (const std::string_view tool : kTools) {
    std::map<std::string_view, size_t> places;
    for (const Block& block : blocks) {
      if (block.tool != tool) continue;
      const auto [entry, is_new] = places.try_emplace(block.own["run"], runs.size());
      (is_new ? runs.emplace_back() : runs[entry->second]).push_back(&block);
    }
  }
  return runs;
}

void add_run(std::vector<StoredRecord>& records, const std::vector<const Block*>& blocks,
             ParsedFile& parsed) {
  std::vector<ImportedProgram> programs;
  std::map<std::string_view, size_t> places;
  for (const Block* invocation : blocks) {
    const auto [entry, is_new] = places.try_emplace(invocation->name, programs.size());
    if (is_new) programs.push_back({invocation});
    add_invocation(programs[entry->second], *invocation);
  }
  const Block& first = *blocks[0];
  MachineRecord machine{
      .source = Source::Import, .label = first.own["machine"], .tool = first.tool, .cpu = first.own["cpu"]};
  if (is_from_model(first)) machine.from_model = true;
  std::vector<std::string> texts{serial_json(machine)};
  for (const ImportedProgram& program : programs) {
    texts.push_back(program_record(program, std::exchange(parsed.stray_lines, {})));
    for (const ImportedEvent& event : program.events) texts.push_back(count_record(event, program));
  }
  if (!parsed.runs_cut_short.contains(std::string{first.own["run"]}))
    texts.push_back(serial_json(EndRecord{}));
  // The run is named after what it holds, so the same figures always give the same records.
  const std::string whole = joined(texts, "");
  const auto* const bytes = reinterpret_cast<const Bytef*>(whole.data());
  const std::string run =
      fmt::format("{:08x}{:08x}", crc32_z(0, bytes, whole.size()), adler32_z(1, bytes, whole.size()));
  for (const std::string& text : texts) records.push_back(StoredRecord::parse_serial(text, run).value());
}

}  // namespace

std::vector<StoredRecord> import_counts(std::string_view bytes, const Path& source,
                                        const std::optional<std::string>& benchmark) {
  const std::string name = source == "-" ? "standard input" : source;
  const auto refusal = [&](std::string_view problem) { return InputError{as_string(name, ", ", problem)}; };
  if (bytes.size() > kMaxImportBytes)
    throw refusal(fmt::format("another tool's output may have at most {} MiB", kMaxImportBytes >> 20));
  if (bytes.starts_with("PK\3\4")) throw refusal("a workbook or an archive: save the counts as CSV");
  if (bytes.starts_with("PERFILE2")) throw refusal("perf's binary data: save what `perf stat report` prints");
  for (const std::string_view escape : {"=3D0x", "=3D=3D", "=E2=80=", ": quoted-printable"}) {
    if (bytes.find(escape) != kNone)
      throw refusal("a mail's quoted-printable source: save the message as plain text");
  }
  const std::string text = decode_text(bytes, name);
  try {
    const Lines lines = clean_lines(text);
    ParsedFile parsed = find_all(lines);
    add_up(parsed.blocks);
    find_perf_signals(lines, parsed.blocks);
    give_names(parsed.blocks, source, benchmark);
    std::vector<StoredRecord> records;
    for (const std::vector<const Block*>& run : runs_in(parsed.blocks)) add_run(records, run, parsed);
    return records;
  } catch (const InputError& error) {
    throw refusal(error.what());
  }
}

}  // namespace barecount
