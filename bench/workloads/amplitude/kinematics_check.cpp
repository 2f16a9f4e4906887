#include "bench/workloads/amplitude/kinematics_check.hpp"

#include <fmt/core.h>

#include "bench/support/plural.hpp"
#include "engine/amplitude/event_check.hpp"

namespace beambench::bench {

void KinematicsCheck::Fault::add(std::uint64_t number, const db::FileEvent& event, double gev) {
    if (first.empty()) {
        first = fmt::format("first in event {}, line {}", number, event.line);
    }
    sizes.add(gev);
    least = std::min(least, gev);
    most = std::max(most, gev);
}

bool KinematicsCheck::add(std::uint64_t number, const db::FileEvent& event, amplitude::Process process) {
    const auto momenta = std::span(event.momenta).first(particlesOf(process));
    bool offShell = false;
    for (std::size_t i = 0; i < momenta.size(); ++i) {
        const bool isTop = amplitude::isTop(i);
        if (shellMargin(momenta[i], isTop ? topMass_ * topMass_ : 0) < 0) {
            const double square = massSquaredOf(momenta[i]);
            (isTop ? tops_ : gluons_).add(number, event, std::copysign(std::sqrt(std::abs(square)), square));
            offShell = true;
        }
    }
    offShell_ += offShell ? 1 : 0;
    if (balanceMargin(momenta) < 0) {
        balance_.add(number, event, std::sqrt(imbalanceSquared(momenta)));
        ++unbalanced_;
        return false;
    }
    return !offShell;
}

std::vector<std::string> KinematicsCheck::warnings() const {
    const auto size = [](const Fault& f) {
        return f.most - f.least < 0.01
                   ? fmt::format("{:g} GeV", std::round(f.sizes.mean() * 1000) / 1000)
                   : fmt::format("{:.5g} to {:.5g} GeV, {:.5g} on average", f.least, f.most, f.sizes.mean());
    };
    std::vector<std::string> all;
    if (tops_.sizes.count() > 0) {
        all.push_back(
            fmt::format("{} off shell ({}): the momenta imply a mass of {}, and the top's mass is {}. "
                        "The momenta must be in GeV, and --top-mass sets the mass",
                        counted(tops_.sizes.count(), "top is", "tops are"), tops_.first, size(tops_), topMass_));
    }
    if (gluons_.sizes.count() > 0) {
        all.push_back(fmt::format("{} off shell ({}): the momenta imply a mass of {}",
                                  counted(gluons_.sizes.count(), "gluon is", "gluons are"), gluons_.first,
                                  size(gluons_)));
    }
    if (unbalanced_ > 0) {
        all.push_back(
            fmt::format("the momenta of {} are unbalanced ({}), by up to {:.3g} GeV. Is a particle missing?",
                        counted(unbalanced_, "event", "events"), balance_.first, balance_.most));
    }
    return all;
}

}  // namespace beambench::bench
