// Seccomp programs. All hand the markers to the tracer.
#pragma once

#include <linux/filter.h>

#include <vector>

namespace barecount::under_linux {

using Filter = std::vector<sock_filter>;

// Hands over each call that the image serves, and answers ENOSYS to the rest. execveat goes to the tracer
// too, since it must work once.
const Filter& image_filter();
const Filter& every_call_filter();
// Refuses nothing.
const Filter& marker_filter();

}  // namespace barecount::under_linux
