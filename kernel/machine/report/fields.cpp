#include "kernel/machine/report/fields.h"

#include "kernel/core/program/call_names.h"
#include "kernel/machine/report/facts.h"

namespace barecount {

void add_cpu(RecordWriter& record, const CpuIdentity& cpu, std::optional<uint64_t> microcode) {
  record.field("cpu", cpu.brand.empty() ? cpu.vendor.view() : cpu.brand.view());
  record.field("vendor", cpu.vendor);
  record.field("family", cpu.family);
  record.field("model", cpu.model);
  record.field("stepping", cpu.stepping);
  if (microcode) record.field("microcode", Hex{*microcode});
  record.field("microarchitecture", cpu.microarchitecture);
  record.field("hypervisor", cpu.hypervisor);
}

void add_parameters(RecordWriter& record, const Program& program) {
  if (const auto parameter = program.notes.parameter())
    record.object("parameters", [&] { record.field(parameter->name, parameter->value); });
}

void add_output_and_unserved(RecordWriter& record, const Transcript& transcript) {
  record.field("output", transcript.output);
  if (transcript.output_bytes != 0) record.field("output_bytes", transcript.output_bytes);
  if (transcript.unserved.empty()) return;
  record.array("unserved", [&] {
    for (const UnservedCall& call : transcript.unserved) {
      record.object({}, [&] {
        record.field("name", system_call_name(call.abi, call.number));
        record.field("number", call.number);
        record.field("calls", call.calls);
        record.field("path", call.path);
      });
    }
  });
}

void add_event(RecordWriter& record, const ResolvedEvent& event) {
  record.field("caveat", event.plus.caveat.empty() && event.minus ? event.minus->caveat : event.plus.caveat);
  if (!event.minus) record.field("meaning", name_of(event.plus.meaning));
  record.field("ring", ring_name(event.plus.rings));
  record.field("code", Hex{event.plus.code});
  if (event.minus) record.field("minus_code", Hex{event.minus->code});
}

}  // namespace barecount
