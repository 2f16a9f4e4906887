#include "bench/amplitudes/kinematics_check.hpp"

#include <fmt/core.h>

namespace beambench::bench {
namespace {

constexpr double kTolerance = 2e-6;

}  // namespace

void KinematicsCheck::Fault::add(std::uint64_t number, const db::FileEvent& event, double gev) {
    if (first.empty()) {
        first = fmt::format("first in event {}, line {}", number, event.line);
    }
    sizes.add(gev);
    least = std::min(least, gev);
    most = std::max(most, gev);
}

void KinematicsCheck::add(std::uint64_t number, const db::FileEvent& event, amplitude::Process process) {
    amplitude::Momentum left;
    bool offShell = false;
    for (std::size_t i = 0; i < particlesOf(process); ++i) {
        const amplitude::Momentum& p = event.momenta.at(i);
        const double sign = i < 2 ? 1 : -1;
        left = {left.e + (sign * p.e), left.x + (sign * p.x), left.y + (sign * p.y), left.z + (sign * p.z)};
        const bool isTop = i == 2 || i == 3;
        const double square = (p.e * p.e) - (p.x * p.x) - (p.y * p.y) - (p.z * p.z);
        if (std::abs(square - (isTop ? topMass_ * topMass_ : 0)) > kTolerance * p.e * p.e) {
            (isTop ? tops_ : gluons_).add(number, event, std::copysign(std::sqrt(std::abs(square)), square));
            offShell = true;
        }
    }
    offShell_ += offShell ? 1 : 0;
    const double excess = std::max({std::abs(left.e), std::abs(left.x), std::abs(left.y), std::abs(left.z)});
    if (excess > kTolerance * (event.momenta[0].e + event.momenta[1].e)) {
        balance_.add(number, event, excess);
        ++unbalanced_;
    }
}

std::vector<std::string> KinematicsCheck::warnings() const {
    const auto size = [](const Fault& f) {
        return f.most - f.least < 0.01
                   ? fmt::format("{:g} GeV", std::round(f.sizes.mean() * 1000) / 1000)
                   : fmt::format("{:.5g} to {:.5g} GeV, {:.5g} on average", f.least, f.most, f.sizes.mean());
    };
    std::vector<std::string> all;
    if (tops_.sizes.count() > 0) {
        all.push_back(fmt::format(
            "{} tops are off shell ({}): their momenta imply a mass of {}, and me.top_mass is {}. Their events' "
            "results mean little; --top-mass sets it",
            tops_.sizes.count(), tops_.first, size(tops_), topMass_));
    }
    if (gluons_.sizes.count() > 0) {
        all.push_back(fmt::format("{} gluons are off shell ({}): their momenta imply a mass of {}",
                                  gluons_.sizes.count(), gluons_.first, size(gluons_)));
    }
    if (unbalanced_ > 0) {
        all.push_back(fmt::format("the momenta of {} events are unbalanced ({}), by up to {:.3g} GeV", unbalanced_,
                                  balance_.first, balance_.most));
    }
    return all;
}

}  // namespace beambench::bench
