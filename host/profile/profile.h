// A reference's counts by address, with the instruction and the function at each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/profile/function.h"
#include "host/profile/instruction.h"
#include "kernel/core/program/code_map.h"
#include "kernel/core/results/records.h"

namespace barecount::profile {

struct Edge {
  CodeAddress to;
  int64_t times;
};

struct Site {
  CodeAddress place;
  std::optional<Instruction> instruction = {};  // Nothing if its bytes changed, or cannot be decoded.
  Executions executions = {};
  int64_t held = 0;  // So often it was stepped together with the next instruction.
  int64_t sign = 1;  // A snippet's first region is subtracted.
  std::vector<Edge> edges = {};
  size_t function = 0;
  std::array<uint8_t, kCodeBytes> code = {};
  Width width = Width::Bits64;

  // Code that the program wrote itself is not.
  bool is_classified() const { return instruction && place.file() != CodeAddress::kNoFile; }
  CodeAddress following() const {
    return {place.file(), place.address() + (instruction ? instruction->length : 0)};
  }
  // Without the sign. An unclassified one counts only as an instruction.
  int64_t count(Portable event) const;
};

// The indices of two sites: the second acts on the varying value that the first gave.
struct TaintedUse {
  size_t source, use;
};

struct Profile {
  // Null if it has no counts by address, or they are damaged.
  static std::shared_ptr<const Profile> of(const ReferenceRecord& reference);

  // Why nothing can be expected of that event. Empty if something can.
  std::string why_unknown(Portable event) const;
  int64_t total(Portable event) const;
  const Function& function_at(const Site& site) const { return (*functions)[site.function]; }
  // "publish+0x1c", or in a stripped file "gzip+0x42a1".
  std::string name_of(const Site& site) const;

  std::vector<Site> sites;  // In the order of the record: by file and address, and then the subtracted ones.
  std::shared_ptr<const Functions> functions;
  int64_t instructions = 0, unclassified = 0;
  bool has_other_tasks = false, has_timer_signals = false, reads_linux_clock = false, is_snippet = false;
  std::optional<size_t> derailed;        // A site that is no branch, and was not followed by the next.
  std::optional<size_t> branch_to_next;  // A conditional one, of which nothing shows whether it was taken.
  std::optional<TaintedUse> tainted;
};

// Gives each site its function.
Functions find_functions(std::span<const CodeFields> files, std::vector<Site>& sites);

}  // namespace barecount::profile
