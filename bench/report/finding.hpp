#pragma once

#include <cstdint>
#include <string>

namespace beambench::bench {

/// What `doctor` has found out about one thing that the bench needs, such as the disk.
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

}  // namespace beambench::bench
