#include "host/profile/profile.h"

#include "host/profile/encoded_reader.h"
#include "host/profile/taint.h"
#include "host/system/strings.h"
#include "host/system/terminal.h"

namespace barecount::profile {
namespace {

// False if the text is damaged.
bool read_sites(const CodeFields& file, std::vector<Site>& sites) {
  using namespace site_flags;
  EncodedReader reader{file.counts};
  std::array<uint8_t, kCodeBytes> code{};
  uint64_t address = 0;
  int64_t times = 0;
  bool goes_on = false;  // The last site's only edge leads to this one.
  while (reader.has_more()) {
    const uint8_t flags = reader.byte();
    const size_t distance = flags & kDistance, new_bytes = distance != 0 ? distance : kCodeBytes;
    address += distance != 0 ? distance : reader.number();
    std::copy(code.begin() + static_cast<ptrdiff_t>(new_bytes), code.end(), code.begin());
    for (uint8_t& byte : std::span{code}.last(new_bytes)) byte = reader.byte();
    const CodeAddress place{file.number, address};
    if (goes_on) sites.back().edges = {{place, times}};
    if (flags & kHasTimes) times = reader.count();

    Site& site = sites.emplace_back(
        Site{.place = place, .executions = {times}, .sign = file.subtracted == true ? -1 : 1});
    size_t unchanged_bytes = kCodeBytes;
    if (flags & kHasDetails) {
      unchanged_bytes = std::min<uint64_t>(reader.number(), kCodeBytes);
      site.executions.empty = reader.count();
      site.held = reader.count();
    }
    site.code = code;
    site.width = flags & kIs32Bit ? Width::Bits32 : Width::Bits64;
    site.instruction = Instruction::decode(Bytes{code}.first(unchanged_bytes), site.width);
    goes_on = !(flags & kHasEdges);
    for (uint64_t target = goes_on ? 0 : 1; target & 1;) {
      target = reader.number();
      const CodeAddress to{static_cast<uint16_t>(target >> 1),
                           address + static_cast<uint64_t>(reader.signed_number())};
      site.edges.push_back({to, reader.count()});
    }
    if (times == 0) return false;
  }
  return reader.is_sound() && !goes_on;
}

}  // namespace

int64_t Site::count(Portable event) const {
  if (is_classified()) return instruction->count(event, executions).value_or(0);
  return event == Portable::Instructions ? executions.times : 0;
}

std::shared_ptr<const Profile> Profile::of(const ReferenceRecord& reference) {
  auto profile = std::make_shared<Profile>();
  for (const CodeFields& file : reference.files) {
    if (!read_sites(file, profile->sites)) return nullptr;
    profile->is_snippet |= file.subtracted == true;
  }
  if (reference.files.empty()) return nullptr;
  profile->instructions = reference.instructions;
  profile->has_other_tasks = reference.has_other_tasks == true;
  profile->has_timer_signals = reference.has_timer_signals == true;
  profile->reads_linux_clock = reference.reads_linux_clock == true;
  int64_t all_times = 0;
  for (size_t index = 0; index < profile->sites.size(); ++index) {
    Site& site = profile->sites[index];
    all_times += site.executions.times;
    if (all_times >> 48 != 0) return nullptr;
    if (!site.is_classified()) {
      profile->unclassified += site.executions.times;
      continue;
    }
    for (const Edge& edge : site.edges) site.executions.taken += edge.to != site.following() ? edge.times : 0;
    const Instruction::Branch branch = site.instruction->branch;
    const auto leaves_the_line = [&](const Edge& edge) {
      return edge.to.file() == site.place.file() && edge.to != site.following();
    };
    if (branch == Instruction::Branch::None && std::ranges::any_of(site.edges, leaves_the_line))
      profile->derailed = index;
    if (branch == Instruction::Branch::Conditional && site.instruction->targets_next)
      profile->branch_to_next = index;
  }
  profile->tainted = find_tainted_use(reference, profile->sites);
  profile->functions = std::make_shared<const Functions>(find_functions(reference.files, profile->sites));
  return profile;
}

std::string Profile::why_unknown(Portable event) const {
  if (has_other_tasks) return "it started threads or processes, whose work varies from run to run";
  if (has_timer_signals) return "it took a timer's signals, of which a stepped run gets more";
  if (reads_linux_clock)
    return "it read Linux's clock, by which a stepped run takes far longer: --world image has one that "
           "repeats";
  if (tainted) {
    const Site& source = sites[tainted->source];
    return as_string("the ", source.instruction->mnemonic, " at ", name_of(source),
                     " varies from run to run, and its result reaches ", name_of(sites[tainted->use]));
  }
  if (derailed) {
    return as_string("a step may have been missed after ", sites[*derailed].instruction->mnemonic, " at ",
                     name_of(sites[*derailed]));
  }
  if (event != Portable::Instructions && unclassified != 0) {
    return as_string(counted(unclassified, "instruction"), unclassified == 1 ? " is" : " are",
                     " unclassified, in code that it wrote itself");
  }
  if (event != Portable::Taken || !branch_to_next) return "";
  return "the branch at " + name_of(sites[*branch_to_next]) + " goes to the next instruction, taken or not";
}

int64_t Profile::total(Portable event) const {
  if (event == Portable::Instructions) return instructions;
  int64_t sum = 0;
  for (const Site& site : sites) sum += site.sign * site.count(event);
  return sum;
}

std::string Profile::name_of(const Site& site) const {
  const Function& function = function_at(site);
  const uint64_t address = site.place.address();
  if (function.has_symbol) return as_string(function.name, '+', Hex{address - function.address});
  return site.place.file() == CodeAddress::kNoFile ? as_string(Hex{address}, " in ", function.name)
                                                   : as_string(function.file_name(), '+', Hex{address});
}

}  // namespace barecount::profile
