// The files and folders that the user names for a program, and all that lies in those folders.
#pragma once

#include "host/selection/given_file.h"

namespace barecount {

// A file or a folder, as `--file` names it.
GivenFile named_file(const std::string& path, const Path& source);

// In the order of `named`, and in each folder by name. An InputError for a link that leads out of them all,
// and past the limits. `notes` tells what is left out.
std::vector<GivenFile> list_named_files(const std::vector<GivenFile>& named, std::vector<std::string>& notes);

// With `lk` and `f` named, the argument lk/../f reads as if it were `f`, but leads to the file of that name
// beside the link's target. Returns that file.
std::optional<GivenFile> file_behind_link(const std::string& argument, const std::vector<GivenFile>& named);

}  // namespace barecount
