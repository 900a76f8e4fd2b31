// What users stored with a release opens whole, and its plans and programs give the same counts.
#include <algorithm>
#include <map>

#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

Path released(const Path& name) { return "tests/released" / name; }

std::vector<Record> stored(const std::string& name) {
  return parse_json_lines(read_text(released("results") / (name + ".jsonl")));
}

// A record may gain fields. `read` draws findings afresh, so their sentences may change, but no figure. A
// speculative event is no longer recommended.
bool keeps_the_fields(const Record& before, const Record& now) {
  return std::ranges::all_of(before.fields(), [&](const std::string& field) {
    const bool is_sentence = before.type() == "finding" && (field == "text" || field == "evidence");
    const bool is_withdrawn = field == "recommended" && before.has("speculative");
    return now.has(field.c_str()) && (is_sentence || is_withdrawn || now.text(field) == before.text(field));
  });
}

void expect_opens_whole(const Path& file, const std::vector<Record>& records) {
  Results results = results_of("read", {file});
  const bool any_failed =
      std::ranges::any_of(records, [](const Record& record) { return record.text("status") == "failed"; });
  EXPECT_EQ(results.status, any_failed ? 1 : 0) << results.errors;
  ASSERT_FALSE(records.empty());
  EXPECT_EQ(results.all("count").size(), (Results{{}, records}.all("count").size()));
  for (const Record& before : records) {
    const auto now = std::ranges::find_if(results.records,
                                          [&](const Record& one) { return keeps_the_fields(before, one); });
    if (now == results.records.end()) {
      ADD_FAILURE() << "lost or changed: " << before.json();
    } else {
      results.records.erase(now);
    }
  }
}

class ReleasedResults : public ::testing::TestWithParam<const char*> {};

TEST_P(ReleasedResults, OpenWhole) {
  expect_opens_whole(released("results") / (std::string{GetParam()} + ".jsonl"), stored(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Each, ReleasedResults,
                         ::testing::Values("cache", "conditions", "determinism", "import", "linux",
                                           "linux-snippet", "regions", "snippet", "stick", "studies"));

TEST(Released, ResultsOfAf98ba1OpenWhole) {
  for (const std::string name : {"arguments", "guest", "snippets", "stick", "survey", "sweeps"}) {
    const Path file = released("af98ba1") / (name + ".jsonl");
    SCOPED_TRACE(file);
    expect_opens_whole(file, parse_json_lines(read_text(file)));
  }
}

TEST(Released, ASerialLogOpensWhole) { expect_opens_whole(released("results/stick.log"), stored("stick")); }
TEST(Released, ASlotOpensWhole) { expect_opens_whole(released("results/stick.slot"), stored("stick")); }

TEST(Released, ResultsStillExplainLinux) {
  const Results results =
      results_of("compare", {released("results/determinism.jsonl"), released("results/linux.jsonl")});
  EXPECT_EQ(results.status, 0) << results.errors;
  size_t explained = 0;
  for (const Record& difference : results.all("difference")) {
    if (difference.text("event") != "instructions" && difference.text("event") != "branches") continue;
    EXPECT_EQ(difference.number("worst_unexplained"), 0) << difference.json();
    ++explained;
  }
  EXPECT_EQ(explained, 2 * 3) << results.output;  // mixed, and the two regions of named.
}

// The samples of each count that has some, under all that tells it from the others of its run.
std::map<Words, std::vector<int64_t>> samples_by_count(const std::vector<Record>& records) {
  std::map<Words, std::vector<int64_t>> samples;
  for (const Record& count : records) {
    if (count.type() != "count" || count.numbers("samples").empty()) continue;
    Words key;
    for (const char* field : {"benchmark", "event", "region", "core", "study", "parameters", "conditions"})
      key.push_back(count.text(field));
    samples[key] = count.numbers("samples");
  }
  return samples;
}

void expect_same_counts(const Results& results, const std::string& name, size_t counts) {
  auto before = samples_by_count(stored(name));
  // The release gave 999,997 on a P-core, with the cost of the exit left in. `loop` takes 999,999 near
  // branches.
  for (auto& [key, samples] : before) {
    if (key[1] == "taken-branches - far-branches") std::ranges::fill(samples, 999'999);
  }
  auto now = samples_by_count(results.records);
  EXPECT_EQ(before.size(), counts);
  for (const auto& [key, samples] : before)
    EXPECT_EQ(now[key], samples) << ::testing::PrintToString(key) << results.errors;
}

TEST(Released, APlanWithEachSettingGivesTheSameCounts) {
  // Four events of loop on two cores, and two of pages twice, mixed and empty.
  expect_same_counts(run_on("hybrid", {released("plans/settings.plan")}), "stick", 4 * 2 + 2 * 4);
}

TEST(Released, APlanOfStudiesGivesTheSameCounts) {
  // Three events of three instructions, and two of mixed. The release had no figures for the overflow study.
  expect_same_counts(run_on("nehalem,smi-every=3,skid=5", {released("plans/studies.plan")}), "studies",
                     3 * 3 + 2);
}

TEST(Released, ASnippetGivesTheSameCounts) {
  expect_same_counts(run_on("phenom", {"--asm", "add rax, rbx; mov rcx, [r14]", "--unroll", "100", "-e",
                                       "instructions,branches"}),
                     "snippet", 2);
}

void build(const Words& words) {
  const Finished built = run_to_end({words}, kTimeLimit);
  if (built.status != 0) throw std::runtime_error{built.errors};
}

Path assembled(const Path& output, const Path& source, const std::string& width, const Path& headers) {
  const std::string object = output.string() + ".o";
  build({"nasm", "-f", "elf" + width, "-I", headers / "", "-o", object, released("programs") / source});
  build({"x86_64-linux-gnu-ld", "-m", width == "64" ? "elf_x86_64" : "elf_i386", "-o", output, object});
  return output;
}

// With the released header these are the programs that users have built. With today's, their sources.
void expect_counts_of_marked_programs(const Path& headers) {
  const TemporaryFolder folder;
  Words programs;
  for (const std::string name : {"named", "fast"}) {
    const Path copy = folder / (name + ".c");  // Or the compiler would take the header beside it.
    copy_file(released("programs") / copy.filename(), copy);
    for (const std::string width : {"64", "32"}) {
      const std::string stem = folder / (name + width);
      programs.push_back(assembled(stem + "_asm", name + ".asm", width, headers));
      programs.push_back(stem + "_c");
      build({"x86_64-linux-gnu-gcc", "-O2", "-static", "-m" + width, "-I", headers, "-o", programs.back(),
             copy});
    }
  }
  Words words{"-e", "instructions,branches", "-r", "2"};
  words.insert(words.end(), programs.begin(), programs.end());
  const Results results = run_on("skylake", words);
  EXPECT_EQ(results.status, 0) << results.errors;
  for (const Path program : programs) {
    expect_samples(results.count(program.filename(), "instructions", "loop"), int64_t{3} * (1 + 10 * 2));
    expect_samples(results.count(program.filename(), "branches", "loop"), int64_t{3} * 10);
    expect_samples(results.count(program.filename(), "instructions", "empty"), 0);
  }
}

TEST(Released, ProgramsWithItsMarkersCountExactly) { expect_counts_of_marked_programs(released("programs")); }
TEST(Released, SourcesCountExactlyWithTodaysMarkers) { expect_counts_of_marked_programs("bench"); }

TEST(Released, ABenchmarkWithEachMacroMeetsItsCounts) {
  const TemporaryFolder folder;
  const Results results = run_on("ideal", {assembled(folder / "64", "pushes.asm", "64", "bench"),
                                           assembled(folder / "32", "pushes.asm", "32", "bench"), "-e",
                                           "instructions,stores", "--param", "turns=500", "--check"});
  EXPECT_EQ(results.status, 0) << results.output << results.errors;
  for (const char* name : {"64", "32"}) {
    EXPECT_EQ(results.count(name, "instructions").number("expected"), 1 + 4 * 500 + 3);
    expect_samples(results.count(name, "instructions"), 1 + 4 * 500 + 3);
    expect_samples(results.count(name, "stores"), 500);
  }
}

}  // namespace
}  // namespace barecount::testing
