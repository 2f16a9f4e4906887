#pragma once

#include <cstdint>
#include <functional>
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

/// Ok if `good`, and else `otherwise` with the remedy. It has no subject yet.
[[nodiscard]] inline Finding findingOf(bool good, Finding::Verdict otherwise, std::string found,
                                       std::string remedy) {
    return {"", good ? Finding::Verdict::Ok : otherwise, std::move(found), good ? "" : std::move(remedy)};
}

/// What the check finds or, if it throws, a problem with the exception's message.
[[nodiscard]] inline Finding attemptCheck(const std::function<Finding()>& check) {
    try {
        return check();
    } catch (const std::exception& error) {
        return {.verdict = Finding::Verdict::Problem, .found = error.what()};
    }
}

}  // namespace beambench::bench
