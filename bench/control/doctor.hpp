#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

struct Finding {
    enum class Verdict : std::uint8_t {
        Ok,
        Note,     ///< a run works, but could be better
        Problem,  ///< a run with these settings would fail
    };

    std::string subject;
    Verdict verdict = Verdict::Ok;
    std::string found;
    std::string remedy;
};

/// Looks at the machine, and at the crate if the settings name one. It changes no register and makes no file.
[[nodiscard]] std::vector<Finding> examine(const Settings& settings, const std::filesystem::path& out,
                                           const std::filesystem::path& database);

}  // namespace beambench::bench
