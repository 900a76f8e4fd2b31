#include "kernel/core/study/studies.h"

namespace barecount {

void Inquiry::add_subject(RecordWriter& record, const Count* count) const {
  record.field("core", counters.core);
  record.field("core_type", core_type_name(counters.cpu.core_type));
  if (!count) return;
  record.field("event", event_label(count->item));
  if (!count->event) return;
  const ResolvedEvent& event = *count->event;
  if (!event.minus) record.field("meaning", name_of(event.plus.meaning));
  record.field("ring", ring_name(event.plus.rings));
  record.field("code", Hex{event.plus.code});
  if (event.minus) record.field("minus_code", Hex{event.minus->code});
}

void conclude_studies(const Inquiry& inquiry) {
  conclude_smis(inquiry);
  if (inquiry.counters.failure) return;
  conclude_rings(inquiry);
  conclude_instructions(inquiry);
  conclude_cache(inquiry);
  conclude_overflow(inquiry);
  conclude_effects(inquiry);
}

}  // namespace barecount
