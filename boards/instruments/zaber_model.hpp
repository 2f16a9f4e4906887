#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "boards/instruments/motor.hpp"

namespace beambench::emulator {

/// A chain of two Zaber devices, numbered 1 and 2, with one axis each.
class ZaberModel {
public:
    static constexpr double kMicrostepUm = 0.49609375;

    explicit ZaberModel(const StageSettings& settings);

    /// Obeys one line. Replies end in a carriage return, and have a newline between them.
    std::optional<std::string> handle(std::string_view line);
    /// The mechanics of a device, counted from 0.
    [[nodiscard]] Motor& motor(std::size_t device) { return devices_.at(device).motor; }

private:
    struct Device {
        Motor motor;
        bool hasStalled = false;

        [[nodiscard]] std::vector<std::string> warnings() const;
        /// Returns the reply's data, which start with BAD for a refusal.
        std::string obey(std::span<const std::string> words);
        [[nodiscard]] std::string get(const std::string& setting) const;
        std::string move(const std::string& how, const std::string& amount);
    };

    std::vector<Device> devices_;
};

}  // namespace beambench::emulator
