#include "bench/procedures/stand_supply.hpp"

#include <cmath>
#include <utility>

namespace beambench::bench {

std::string StandSupply::noteState() {
    const instruments::SupplyStatus status = devices_.supply()->status();
    heldVolts_ = status.on ? record_.held() : std::nullopt;
    return BiasRecord::unattended(status, heldVolts_);
}

double StandSupply::rampTo(const Settings::Supply& wanted, const Check& check) {
    const double volts = devices_.workingBias(wanted);
    const std::optional<double> before = std::exchange(volts_, std::nullopt);
    if (!before) {
        record_.remember(wanted, std::nullopt);
    }
    bias_.rampTo(volts, check);
    bias_.wait(before && std::abs(*before - volts) <= 0.005 ? 0 : wanted.settleSeconds, check);
    const double measured = bias_.verify().volts;
    volts_ = volts;
    return measured;
}

void StandSupply::rampDown() {
    volts_.reset();
    bias_.rampDown();
}

void StandSupply::verify() {
    if (volts_) {
        bias_.verify();
    }
}

bool StandSupply::leaveAsFound(const Check& check) {
    if (!heldVolts_) {
        return false;
    }
    record_.remember(limits_, std::nullopt);
    bias_.rampTo(*heldVolts_, check);
    record_.remember(limits_, heldVolts_);
    return true;
}

void StandSupply::leaveOff() {
    rampDown();
    record_.forget();
}

}  // namespace beambench::bench
