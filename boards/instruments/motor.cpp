#include "boards/instruments/motor.hpp"

#include <algorithm>
#include <utility>

#include "boards/detector/conditions.hpp"

namespace beambench::emulator {

Motor::Motor(const StageSettings& settings, bool isFirst)
    : mmPerSecond_(settings.mmPerSecond),
      obstacleMm_(isFirst ? settings.obstacleMm : -1),
      stallsLeft_(settings.obstacleStalls),
      mm_(settings.isLinedUp ? kStageMiddleMm : kStartMm),
      isHomed_(settings.isLinedUp) {}

void Motor::advance() {
    const auto now = std::chrono::steady_clock::now();
    const double reach = mmPerSecond_ * std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    const double before = std::exchange(mm_, std::clamp(targetMm_, mm_ - reach, mm_ + reach));
    if (obstacleMm_ >= 0 && before <= obstacleMm_ && mm_ > obstacleMm_) {
        mm_ = targetMm_ = obstacleMm_;
        hasStalled_ = true;
        if (stallsLeft_ > 0 && --stallsLeft_ == 0) {
            obstacleMm_ = -1;
        }
    }
    isHomed_ = isHomed_ || (isHoming_ && mm_ == 0);
}

void Motor::moveTo(double mm) {
    targetMm_ = mm;
    isHoming_ = false;
}

void Motor::home() {
    targetMm_ = 0;
    isHoming_ = true;
}

void Motor::stop() {
    moveTo(mm_);
}

bool Motor::takeStall() {
    return std::exchange(hasStalled_, false);
}

}  // namespace beambench::emulator
