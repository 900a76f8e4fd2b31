// Gives programs in Linux's world on the model the files that they have on the image, at the same paths.
#pragma once

#include "host/selection/selection.h"

namespace barecount::model {

// For LinuxGuest::more_files. `folder` is the runner's, which the guest has as `folder_in_guest`.
std::string archive_job_files(const std::vector<Job>& jobs, const Path& folder, const Path& folder_in_guest);

}  // namespace barecount::model
