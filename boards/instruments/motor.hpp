#pragma once

#include <chrono>
#include <cstdint>

namespace beambench::emulator {

enum class StageKind : std::uint8_t { Zaber, Pi };

struct StageSettings {
    StageKind kind = StageKind::Zaber;
    double mmPerSecond = 100;
    double obstacleMm = -1;            ///< the first axis stalls here on its way up; below 0 for no obstacle
    std::uint32_t obstacleStalls = 0;  ///< the obstacle gives way after this many stalls; 0 for never
    bool isLinedUp = false;            ///< it starts homed, with the beam in the middle of the detector
};

/// The mechanics of an emulated axis. It moves at one speed, as the host's clock goes on.
class Motor {
public:
    static constexpr double kTravelMm = 300;
    static constexpr double kStartMm = 10;

    /// Only the first axis meets the obstacle.
    Motor(const StageSettings& settings, bool isFirst);

    /// Brings the members below up to the present.
    void advance();
    void moveTo(double mm);
    /// Moves to 0 mm, where its reference switch is.
    void home();
    void stop();

    [[nodiscard]] double mm() const { return mm_; }
    [[nodiscard]] double targetMm() const { return targetMm_; }
    [[nodiscard]] bool isMoving() const { return mm_ != targetMm_; }
    [[nodiscard]] bool isHomed() const { return isHomed_; }
    /// Whether it has run into the obstacle since the last call.
    bool takeStall();

private:
    double mmPerSecond_;
    double obstacleMm_;
    std::uint32_t stallsLeft_;
    double mm_;
    double targetMm_ = mm_;
    bool isHoming_ = false;
    bool isHomed_;
    bool hasStalled_ = false;
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace beambench::emulator
