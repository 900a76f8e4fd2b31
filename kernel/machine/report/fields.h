// The fields that the image and the runner under Linux both write.
#pragma once

#include "kernel/core/cpu/identity.h"
#include "kernel/core/events/event.h"
#include "kernel/core/program/elf.h"
#include "kernel/core/program/transcript.h"
#include "kernel/core/results/record_writer.h"

namespace barecount {

void add_cpu(RecordWriter& record, const CpuIdentity& cpu, std::optional<uint64_t> microcode);
void add_parameters(RecordWriter& record, const Program& program);
void add_output_and_unserved(RecordWriter& record, const Transcript& transcript);
void add_event(RecordWriter& record, const ResolvedEvent& event);

}  // namespace barecount
