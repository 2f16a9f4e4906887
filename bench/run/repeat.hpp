#pragma once

#include <string>
#include <vector>

#include "bench/api/bench.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

struct RunSettings {
    Settings settings;                 ///< with their seed
    std::vector<std::string> changed;  ///< for a repeated run, such as "calo.threshold: 60 -> 80"
};

/// A replay of one of the bench's own runs starts from the settings that its file holds, and has all of its crates
/// unless crate.number is typed. The user's settings go on top. Throws InputError.
[[nodiscard]] RunSettings settingsFor(const RunRequest& request);

}  // namespace beambench::bench
