#include "host/import/import.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "host/import/invocations.h"
#include "host/import/spelling.h"
#include "host/system/terminal.h"

namespace barecount {
namespace {

using namespace import;
using Json = nlohmann::ordered_json;

struct Event {
  std::vector<const Total*> totals;
  std::vector<size_t> invocations;  // For each total; 0 where the file does not show which.
};

struct Program {
  const Invocation* first;
  std::vector<Event> events{};
  std::map<std::pair<std::string_view, std::string_view>, size_t> places{};  // By event and cgroup.
  size_t invocations = 0;
};

ParsedFile find_all(const Lines& lines) {
  ParsedFile parsed;
  find_table(lines, RecognizeBy::Layout, parsed);
  if (!parsed.blocks.empty()) return parsed;
  find_perf_text(lines, RecognizeBy::Layout, parsed);
  find_perf_csv(lines, RecognizeBy::Layout, parsed);
  find_perf_json(lines, parsed);
  find_valgrind(lines, parsed);
  for (const auto find : {find_table, find_perf_csv, find_perf_text}) {
    if (!parsed.blocks.empty()) break;
    parsed.stray_lines.clear();
    find(lines, RecognizeBy::EventNames, parsed);
  }
  return parsed;
}

void add_invocation(Program& program, const Invocation& invocation) {
  // Runs with nothing between them can be told apart only if each has every event.
  std::map<size_t, size_t> sizes;
  for (const Total& total : invocation.totals) ++sizes[total.repeat];
  const bool is_even = sizes.begin()->second == sizes.rbegin()->second;
  for (const Total& total : invocation.totals) {
    const auto [entry, is_new] =
        program.places.try_emplace({total.event, total.cgroup}, program.events.size());
    if (is_new) program.events.emplace_back();
    program.events[entry->second].totals.push_back(&total);
    program.events[entry->second].invocations.push_back(is_even ? program.invocations + total.repeat + 1 : 0);
  }
  program.invocations += sizes.size();
}

void add_samples(Json& count, const Event& event, const Program& program) {
  Json samples = Json::array(), invocations = Json::array();
  Total all;
  bool wrapped = false;
  for (size_t index = 0; index < event.totals.size(); ++index) {
    const Total& total = *event.totals[index];
    all.supported |= total.supported;
    if (!total.amount) continue;
    wrapped |= *total.amount / kOne > INT64_MAX;
    const auto whole = static_cast<int64_t>(*total.amount / kOne);
    samples.push_back(*total.amount % kOne == 0 ? Json(whole)
                                                : Json(static_cast<double>(*total.amount) / 1e9));
    invocations.push_back(event.invocations[index]);
    all.scaled |= total.scaled;
    all.repeated |= total.repeated;
    all.running = std::min(all.running, total.running);
    all.parts = std::max(all.parts, total.parts);
  }
  count["samples"] = wrapped ? Json::array() : samples;
  if (wrapped || samples.empty()) {
    count["status"] = wrapped ? "failed" : "unsupported";
    count["reason"] = wrapped         ? "the figure is 2^63 or more: a counter wrapped, or went backwards"
                      : all.supported ? "not counted: the file gives no figure for it"
                                      : "not supported on the machine that perf ran on";
    return;
  }
  const bool same =
      std::all_of(samples.begin(), samples.end(), [&](const Json& one) { return one == samples[0]; });
  count["status"] = all.scaled || all.repeated ? "estimate" : same ? "repeatable" : "varies";
  const std::string caveat = joined(
      {all.scaled ? fmt::format("had a counter for {:.2f}% of the time, and perf scaled it up", all.running)
                  : "",
       all.repeated ? "is perf's one figure for several runs: their mean, or in some versions the last" : ""},
      "; ");
  if (!caveat.empty()) count["caveat"] = caveat;
  if (all.scaled) count["running"] = all.running;
  if (all.parts > 1) count["summed"] = all.parts;
  if (program.invocations > 1) count["invocations"] = invocations;
}

Json count_of(const Event& event, const Program& program) {
  const Total& first = *event.totals[0];
  Json count{{"benchmark", program.first->name}, {"event", first.event}, {"conditions", Json::object()}};
  if (!first.cgroup.empty()) count["conditions"]["cgroup"] = first.cgroup;
  add_samples(count, event, program);
  const Spelling spelling = read_spelling(first.event);
  const auto add = [&](const char* field, std::string_view text) {
    if (!text.empty()) count[field] = text;
  };
  add("unit", first.event.ends_with("-msecs") ? "msec" : first.unit);
  const auto is_decimal = [](const Json& sample) { return sample.is_number_float(); };
  if (!count.contains("unit") && std::any_of(count["samples"].begin(), count["samples"].end(), is_decimal))
    add("unit", "unstated");
  add("region", "whole");
  add("meaning", spelling.meaning);
  add("code", spelling.code ? fmt::format("{:#x}", *spelling.code) : "");
  add("ring", program.first->tool == kExpBbv || program.first->tool == kLackey ? "user" : spelling.ring);
  add("core_type", spelling.core_type);
  return count;
}

Json program_record(const Invocation& first, const std::vector<size_t>& stray_lines) {
  Json program{{"benchmark", first.name}};
  if (!first.command.empty()) program["command"] = first.command;
  if (first.system_wide) program["notes"].push_back("perf counted whole CPUs, not this program alone");
  if (!stray_lines.empty()) {
    program["notes"].push_back(fmt::format("left out {} outside the tool's own output, from line {}",
                                           counted(std::ssize(stray_lines), "figure"), stray_lines[0]));
  }
  return program;
}

void add_run(std::vector<Record>& records, const std::vector<Invocation>& all, std::string_view tool,
             std::vector<size_t>& stray_lines) {
  std::vector<Program> programs;
  std::map<std::string_view, size_t> places;
  for (const Invocation& invocation : all) {
    if (invocation.tool != tool) continue;
    const auto [entry, is_new] = places.try_emplace(invocation.name, programs.size());
    if (is_new) programs.push_back({&invocation});
    add_invocation(programs[entry->second], invocation);
  }
  if (programs.empty()) return;

  // The run is named after what it holds, so the same figures always give the same records.
  const size_t first = records.size();
  uLong crc = 0, adler = 1;
  const auto add = [&](std::string_view type, const Json& fields) {
    Json record{{"type", type}, {"run", ""}};
    record.update(fields);
    const std::string text = record.dump(-1, ' ', true, Json::error_handler_t::replace);
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(text.data()), text.size());
    adler = adler32_z(adler, reinterpret_cast<const Bytef*>(text.data()), text.size());
    records.push_back(Record::parse(text).value());
  };
  add("machine", {{"format", kRecordFormat}, {"source", "import"}, {"tool", tool}});
  for (const Program& program : programs) {
    add("program", program_record(*program.first, std::exchange(stray_lines, {})));
    for (const Event& event : program.events) add("count", count_of(event, program));
  }
  add("end", {{"failed", 0}});
  const std::string run = fmt::format("{:08x}{:08x}", crc, adler);
  for (size_t index = first; index < records.size(); ++index) records[index].set("run", run);
}

}  // namespace

std::vector<Record> import_counts(std::string_view bytes, const Path& source,
                                  const std::optional<std::string>& benchmark) try {
  if (bytes.size() > kMaxImportBytes) {
    throw InputError{fmt::format("another tool's output may have at most {} MiB", kMaxImportBytes >> 20)};
  }
  if (bytes.starts_with("PK\3\4")) throw InputError{"a workbook or an archive: save the counts as CSV"};
  if (bytes.starts_with("PERFILE2"))
    throw InputError{"perf's binary data: save what `perf stat report` prints"};
  for (const std::string_view escape : {"=3D0x", "=3D=3D", "=E2=80=", ": quoted-printable"}) {
    if (bytes.find(escape) != std::string_view::npos)
      throw InputError{"a mail's quoted-printable source: save the message as plain text"};
  }
  ParsedFile parsed = find_all(clean_lines(bytes));
  std::vector<Invocation> all = invocations_in(parsed.blocks);
  give_names(all, source, benchmark);
  std::vector<Record> records;
  for (const std::string_view tool : {kPerf, kExpBbv, kLackey, kCsv}) {
    add_run(records, all, tool, parsed.stray_lines);
  }
  return records;
} catch (const InputError& error) {
  throw InputError{fmt::format("{}, {}", source == "-" ? "standard input" : source.string(), error.what())};
}

}  // namespace barecount
