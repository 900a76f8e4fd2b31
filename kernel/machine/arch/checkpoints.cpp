#include "kernel/machine/arch/checkpoints.h"

namespace barecount {

// Starting a core can hang a machine too.
Status Checkpoints::before_core(unsigned number) {
  outputs_.show_status(Text<kScreenColumns>::of("Starting core ", number, ", and proving its counters"));
  return before(number == 0 ? std::nullopt : std::optional{attempt_to_start(number)});
}

Status Checkpoints::before_pass(const ProgressPoint& pass) {
  outputs_.show_pass(pass);
  return before(attempt_at(pass));
}

Status Checkpoints::before(const std::optional<Attempt>& step) {
  if (step) TRY(store_.check(*step));
  if (outputs_.settings().saving == Saving::EachPass) outputs_.present();
  if (!store_.is_due(outputs_.seconds())) return Done{};
  const LineBuffer& records = outputs_.records();
  firmware_.run([&] { store_.save_before(step, records.text(), records.has_overflowed()); });
  return Done{};
}

}  // namespace barecount
