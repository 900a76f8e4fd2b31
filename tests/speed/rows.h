// The measures of docs/speed.md.
#pragma once

#include <string>
#include <vector>

namespace barecount::speed {

struct Row {
  std::string measure, unit;
  double ours, beside;
  double greatest_ratio;
};

using Rows = std::vector<Row>;

Rows empty_regions();
Rows one_more_sample();
Rows model_speed();
Rows first_count();
Rows scaling();
Rows kvm_on_model();
Rows survey();
Rows many_programs();

}  // namespace barecount::speed
