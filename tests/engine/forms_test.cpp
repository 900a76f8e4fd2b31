// The suite `isa`, on a scripted program of forms.
#include <fmt/format.h>

#include <sstream>

#include "tests/engine/session.h"
#include "tests/support/expect.h"

namespace barecount::testing {
namespace {

struct ScriptedForm {
  std::string name;
  Work surplus = {};  // Of each copy.
  bool faults = false;
  bool is_far = false;
  int64_t every = 1;  // Only one copy in so many has the surplus.
};

// Form N is "opN r32", which counts an instruction and a load.
std::vector<ScriptedForm> plain_forms(int count) {
  std::vector<ScriptedForm> forms;
  forms.reserve(count);
  for (int number = 1; number <= count; ++number) forms.push_back({fmt::format("op{} r32", number)});
  return forms;
}

// As bench/forms.inc runs them. The loop around a form does 14 of each event.
Script forms_script(const std::vector<ScriptedForm>& forms, const std::string& more_lines = {}) {
  Script script{[forms](Execution& run) {
    std::istringstream words{std::string{run.arguments}};
    const std::vector<int64_t> numbers{std::istream_iterator<int64_t>{words}, {}};
    for (int region = 0; region < 4 && !numbers.empty(); ++region) {
      Work sum{{"instructions", 0}, {"loads", 0}, {"taken-branches", 0}};
      int64_t turns = 0;
      for (size_t at = 0; at < numbers.size(); at += 3) {
        const ScriptedForm& form = forms.at(numbers[at] - 1);
        const int64_t copies = numbers[at + 1 + region / 2];
        if (form.faults) return run.crash("invalid opcode");
        turns += copies;
        if (region % 2 == 1) continue;
        sum["instructions"] += copies;
        sum["loads"] += copies;
        for (const auto& [event, amount] : form.surplus) sum[event] += amount * (copies / form.every);
      }
      run.begin(std::to_string(region));
      run.work(sum);
      run.work({{kOtherEvents, 14 * turns}});
      run.end();
    }
  }};
  script.form_table = "barecount forms 2fd\n\tsse\t\n";
  for (const ScriptedForm& form : forms) script.form_table += form.name + (form.is_far ? "\t71\n" : "\t41\n");
  script.form_table += more_lines;
  return script;
}

Results run_forms(const std::vector<ScriptedForm>& forms, const std::string& lines,
                  ScriptedMachine machine = {}) {
  machine.programs.emplace("forms", forms_script(forms));
  return run_plan(machine, "study isa\n" + lines + "\nrun forms\n");
}

std::vector<std::string> totals_in(const Results& results) {
  std::vector<std::string> texts;
  for (const Record& finding : findings_of_kind(results, "forms")) texts.push_back(finding.text("text"));
  return texts;
}

TEST(Forms, EachMiscountIsNamedWithItsAmount) {
  std::vector<ScriptedForm> forms = plain_forms(1200);
  forms[6] = {"lock up m32", {{"instructions", 1}}};
  forms[7] = {"down r32", {{"instructions", -1}}};
  forms[900] = {"up r64", {{"instructions", 1}, {"loads", 3}}};
  forms[1199] = {"other r64", {{"instructions", 1}}};
  const Results results =
      run_forms(forms, "events instructions, loads, stores, instructions - loads, cycles, loads:k");
  EXPECT_THAT(totals_in(results),
              ::testing::ElementsAre(
                  "instructions: 1,196 of 1,200 forms exact; +1 in other, up; -1 in down.",
                  "loads: 1,199 of 1,200 forms exact; +3 in up.", "stores: 1,200 of 1,200 forms exact.",
                  "instructions - loads: 1,196 of 1,200 forms exact; +1 in other, up; -1 in "
                  "down; -2 in up."));
  const std::vector<Record> found = findings_of_kind(results, "form");
  ASSERT_EQ(found.size(), 9);
  EXPECT_EQ(found[2].text("mnemonic") + '|' + found[2].text("form") + '|' + found[2].text("per"),
            "up|lock up m32|1");
  EXPECT_EQ(found[2].numbers("surplus"), found[2].numbers("copies"));
}

TEST(Forms, OppositeMiscountsOfNeighboursDoNotCancel) {
  std::vector<ScriptedForm> forms = plain_forms(200);
  for (size_t index = 0; index < forms.size(); ++index)
    forms[index].surplus["loads"] = index % 2 == 0 ? 1 : -1;
  const Record totals = findings_of_kind(run_forms(forms, "events loads"), "forms").at(0);
  EXPECT_EQ(totals.number("miscounted"), 200);
  EXPECT_TRUE(totals.text("by_mnemonic").ends_with(" more"));
}

TEST(Forms, ThoseThatFaultOrAreUnsafeAreNamedAndTheRestGoOn) {
  std::vector<ScriptedForm> forms = plain_forms(300);
  forms[0].faults = forms[150].faults = true;
  forms[151].surplus["loads"] = 1;
  ScriptedMachine machine;
  machine.programs["forms"] = forms_script(forms,
                                           "\tsse avx\t\nvop xmm\t1\n\t\tprivileged\nhlt\t1\nmov cr, "
                                           "r64\t1\nmov dr, r64\t1\n\trtm\twaits\nxend\t1\n");
  machine.programs["more"] = forms_script(plain_forms(5), "\t\tprivileged\nhlt\t1\n");
  const Results results = run_plan(machine, "study isa\nevents loads\nrun forms\nrun more\n");
  EXPECT_THAT(totals_in(results), ::testing::ElementsAre("loads: 302 of 303 forms exact; +1 in op152."));
  EXPECT_EQ(findings_of_kind(results, "forms").at(0).number("unchecked"), 2 + 3 + 1);
  const std::vector<Record> notes = findings_of_kind(results, "note");
  ASSERT_EQ(notes.size(), 2);
  EXPECT_EQ(notes[0].text("text"), "Skipped 2 (it faulted): op1, op151.");
  EXPECT_EQ(notes[1].text("text"), "Skipped 4 (privileged): hlt, mov.");
  EXPECT_THAT(results.all("skipped-forms").at(1).texts("forms"),
              ::testing::ElementsAre("hlt", "mov cr, r64", "mov dr, r64"));
}

TEST(Forms, NoiseIsNoMiscount) {
  std::vector<ScriptedForm> forms = plain_forms(100);
  forms[40].surplus = {{"instructions", 1}, {"loads", 2}};
  ScriptedMachine machine;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    machine.noise = Noise{.seed = seed, .strays = {{"stores", {20, 3}}}, .scatter = {{"loads", {0, 3}}}};
    const Results results = run_forms(forms, "events instructions, loads, stores", machine);
    const std::vector<Record> totals = findings_of_kind(results, "forms");
    ASSERT_EQ(totals.size(), 3);
    EXPECT_EQ(totals[0].text("text"), "instructions: 99 of 100 forms exact; +1 in op41.");
    EXPECT_THAT(totals[1].text("by_mnemonic"), ::testing::AnyOf("~+2 in op41", "+2 in op41"));
    EXPECT_GT(totals[1].number("noisy"), 0);
    EXPECT_EQ(*totals[1].number("checked") + *totals[1].number("unchecked"), 100);
    EXPECT_EQ(totals[2].text("text"), "stores: 100 of 100 forms exact.");
  }
}

// Zen's loads are those that it dispatches.
TEST(Forms, ASpeculativeEventIsHalvedOnlyWhereAMiscountMayBe) {
  std::vector<ScriptedForm> forms = plain_forms(1200);
  forms[40].surplus = {{"loads", 2}};
  int runs = 0;
  ScriptedMachine machine{.cpu = "zen4", .noise = Noise{.scatter = {{"loads", {0, 5}}}}};
  machine.trouble = [&](const std::string& name) {
    runs += name == "forms" ? 1 : 0;
    return Trouble{};
  };
  const Record totals = findings_of_kind(run_forms(forms, "events loads", machine), "forms").at(0);
  EXPECT_THAT(totals.text("by_mnemonic"), ::testing::AnyOf("~+2 in op41", "+2 in op41"));
  EXPECT_LT(runs, 60) << "ten batches, and two runs for each of seven halvings";
}

TEST(Forms, NoneIsCalledExactWhereAllAreTooNoisy) {
  const Results results =
      run_forms({{.name = "seldom", .surplus = {{"loads", 1}}, .every = 100}}, "events loads");
  EXPECT_THAT(totals_in(results), ::testing::ElementsAre("loads: no form was checked."));
}

TEST(Forms, AShareOfTheCopiesGivesAnInexactAmount) {
  std::vector<ScriptedForm> forms = plain_forms(4);
  forms[1] = {.name = "half", .surplus = {{"loads", 1}}, .every = 2};
  forms[2] = {.name = "seldom", .surplus = {{"loads", 1}}, .every = 100};
  const Results results = run_forms(forms, "events loads");
  EXPECT_THAT(totals_in(results), ::testing::ElementsAre("loads: 2 of 3 forms exact; ~+0.5 in half."));
  EXPECT_EQ(findings_of_kind(results, "forms").at(0).number("noisy"), 1);
}

TEST(Forms, FarBranchesStateNothingForTakenOnes) {
  std::vector<ScriptedForm> forms = plain_forms(10);
  forms[4].is_far = true;
  EXPECT_THAT(totals_in(run_forms(forms, "events taken-branches, loads")),
              ::testing::ElementsAre("taken-branches: 9 of 9 forms exact.", "loads: 10 of 10 forms exact."));
}

TEST(Forms, ALongListKeepsEachMnemonic) {
  std::vector<ScriptedForm> forms;
  forms.reserve(301);
  for (int size = 0; size < 300; ++size) forms.push_back({fmt::format("mov m{}", size), {{"loads", 1}}});
  forms.push_back({"xor m8", {{"loads", 1}}});
  const Results results = run_forms(forms, "events loads");
  EXPECT_THAT(totals_in(results), ::testing::ElementsAre("loads: 0 of 301 forms exact; +1 in mov, xor."));
  EXPECT_EQ(findings_of_kind(results, "form").size(), 256);
}

TEST(Forms, EachSetOfConditionsHasItsTotalAndDosesAreLeftOut) {
  const Results results = run_forms(plain_forms(3), "events loads\nwith speclockmap=on,off interrupts=0,100");
  const std::vector<Record> totals = findings_of_kind(results, "forms");
  ASSERT_EQ(totals.size(), 2);
  EXPECT_EQ(totals[0].text("conditions"), R"({"speclockmap":"on"})");
  EXPECT_EQ(totals[1].text("conditions"), R"({"speclockmap":"off"})");
}

TEST(Forms, WhatCannotBeFinishedGivesAnErrorAndNoTotal) {
  ScriptedMachine machine{.programs = {{"loop", plain({{"loads", 1}})}}};
  EXPECT_TRUE(
      has(run_plan(machine, "study isa\nrun loop\n").only("error").text("text"), "write 'run forms'"));

  machine.trouble = [runs = 0](const std::string& name) mutable {
    return name == "forms" && ++runs > 4 ? Trouble{.machine_failure = "the counter wrapped"} : Trouble{};
  };
  const Results results = run_forms(plain_forms(300), "events loads", machine);
  EXPECT_TRUE(has(results.only("error").text("text"), "the counter wrapped"));
  EXPECT_TRUE(results.all("finding").empty());
}

}  // namespace
}  // namespace barecount::testing
