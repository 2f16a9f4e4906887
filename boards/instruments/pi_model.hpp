#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "boards/instruments/motor.hpp"

namespace beambench::emulator {

/// A PI controller that speaks GCS 2, with the axes 1 and 2.
class PiModel {
public:
    explicit PiModel(const StageSettings& settings);

    /// Obeys one line. Only a query that is understood gets a reply; all else can only set the error code.
    std::optional<std::string> handle(std::string_view line);
    /// The mechanics of an axis, counted from 0.
    [[nodiscard]] Motor& motor(std::size_t axis) { return drives_.at(axis).motor; }

private:
    struct Drive {
        std::string name;
        Motor motor;
        bool isServoOn = false;
    };

    [[nodiscard]] static std::optional<std::string> valueOf(const std::string& query, const Drive& drive);
    /// The axes of those names, or all for none. Empty, with the error set, if a name is unknown.
    std::vector<Drive*> drivesNamed(std::span<const std::string> names);
    std::optional<std::string> answer(const std::string& query, std::span<const std::string> names);
    /// These two return an error code, and change nothing unless it is 0.
    int setEach(const std::string& command, std::span<const std::string> pairs);
    int start(const std::string& command, std::span<const std::string> names);

    std::vector<Drive> drives_;
    int error_ = 0;
};

}  // namespace beambench::emulator
