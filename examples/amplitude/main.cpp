// Computes the squared matrix element of g g -> t t~ for random events, on a GPU if there is one.
//
// This process has a closed formula, so each line of the output shows the same number twice.

#include <beambench/amplitude.hpp>

#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <numbers>
#include <span>
#include <vector>

namespace {

namespace amplitude = beambench::amplitude;

constexpr double kTopMass = 173;  // GeV

double dot(const amplitude::Momentum& a, const amplitude::Momentum& b) {
    return (a.e * b.e) - (a.x * b.x) - (a.y * b.y) - (a.z * b.z);
}

/// The leading-order result for two gluons that make a pair of stable quarks, averaged over spins and colours.
double closedFormula(std::span<const amplitude::Momentum> event, double alphaS) {
    const double halfS = dot(event[0], event[1]);
    const double tau1 = dot(event[0], event[2]) / halfS;
    const double tau2 = dot(event[1], event[2]) / halfS;
    const double rho = 2 * kTopMass * kTopMass / halfS;
    const double colour = (1 / (6 * tau1 * tau2)) - (3.0 / 8);
    const double spin = (tau1 * tau1) + (tau2 * tau2) + rho - (rho * rho / (4 * tau1 * tau2));
    return std::pow(4 * std::numbers::pi * alphaS, 2) * colour * spin;
}

}  // namespace

int main() try {
    constexpr amplitude::Process kProcess = amplitude::Process::GgTt;
    constexpr std::size_t kParticles = amplitude::particlesOf(kProcess);
    constexpr std::size_t kEvents = 3;

    // An event is the momenta of the two gluons, the top and the antitop, in GeV, and the strong coupling.
    std::vector<amplitude::Momentum> momenta(kEvents * kParticles);
    std::vector<double> alphaS(kEvents);
    amplitude::generate({.process = kProcess, .topMass = kTopMass, .sqrtS = 500, .seed = 7}, 0, {momenta, alphaS});

    // The closed formula is for a top without a width.
    const auto engine = amplitude::makeEngine({.process = kProcess, .topMass = kTopMass, .topWidth = 0});
    std::vector<double> results(kEvents);
    const amplitude::Tally tally = engine->evaluate({momenta, alphaS}, results);

    std::cout << "on " << engine->device() << ", with " << tally.invalid << " invalid events\n";
    for (std::size_t i = 0; i < kEvents; ++i) {
        const auto event = std::span(momenta).subspan(i * kParticles, kParticles);
        std::cout << "event " << i << ": engine " << results[i] << ", formula " << closedFormula(event, alphaS[i])
                  << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
