#include "tests/compare/fixtures.h"

#include "host/errors.h"
#include "host/read/import/import.h"

namespace barecount::testing {

std::vector<Record> imported(const std::string& text, const std::optional<std::string>& benchmark) {
  std::string lines;
  for (const auto& one : import_counts(text, "folder/saved.txt", benchmark)) lines += one.json() + '\n';
  return parse_json_lines(lines);
}

Counts counts_in(const std::vector<Record>& records) {
  Counts counts;
  for (const Record& one : records) {
    if (one.type() == "count") counts[one.text("event")] += one.text("samples") + ' ' + one.text("status");
  }
  return counts;
}

std::string refusal_of(const std::string& text) try {
  return imported(text).empty() ? "no tool's output" : "";
} catch (const InputError& error) {
  return error.what();
}

std::string perf_stat(const std::string& rows, const std::string& command) {
  return "\n Performance counter stats for '" + command + "':\n\n" + rows +
         "\n       1 seconds time elapsed\n\n";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string record(const std::string& type, const std::string& fields) {
  return replaced("{'type':'" + type + "','run':'r'," + fields + "}\n", "'", "\"");
}

std::string machine(const std::string& source, const std::string& more) {
  return record("machine", "'format':1,'source':'" + source +
                               "','cpu':'A CPU','vendor':'GenuineIntel','family':6,'model':23,"
                               "'microarchitecture':'Core 2'," +
                               more);
}

std::string count_of(const std::string& event, const std::string& samples, const std::string& more) {
  return record("count", "'benchmark':'walk','hash':'aa','event':'" + event + "','samples':[" + samples +
                             "],'status':'varies'" + (more.empty() ? "" : ',' + more));
}

std::string effect(const std::string& cause, const std::string& per, const std::string& more) {
  return record("effect", "'event':'instructions','cause':'" + cause + "','per':" + per + ',' + more);
}

std::string named(const std::string& name, const std::string& hash, const std::string& samples,
                  const std::string& more) {
  return replaced(replaced(count_of("instructions", samples, more), "\"aa\"", '"' + hash + '"'), "walk",
                  name);
}

std::string crashed(const std::string& name, const std::string& hash, const std::string& more) {
  return replaced(named(name, hash, "", more), "varies", "failed");
}

std::string bare_machine(const std::string& label) {
  return machine("hardware", "'revision':2,'label':'" + label + "'");
}

std::string end_record() { return record("end", "'failed':0"); }

std::string all_effects() {
  return effect("entry") + effect("syscalls", "1", "'exact':true,'by_gate':{'int80':1,'syscall':0}") +
         effect("interrupts", "1", "'exact':true,'points':[[0,1000],[10,1010],[100,1100]]") +
         effect("faults");
}

Results Comparison::compare(const Words& texts, Words options) {
  for (size_t index = 1; index <= texts.size(); ++index) {
    options.push_back(std::to_string(index));
    write_file(folder / options.back(), texts[index - 1]);
  }
  return results_of("compare", options, folder.path());
}

}  // namespace barecount::testing
