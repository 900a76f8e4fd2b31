// What to tell someone who types nanoBench's options.
#pragma once

#include <span>
#include <string>

namespace barecount {

// They have one dash, so some would pass for ours with a value. Throws an InputError that names ours.
void refuse_nanobench_options(std::span<const std::string> words);

}  // namespace barecount
