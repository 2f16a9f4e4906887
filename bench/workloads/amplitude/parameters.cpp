#include "bench/workloads/amplitude/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// The peak of the tops' masses.
struct MassPeak {
    explicit MassPeak(std::vector<double> masses) : centre(signal::median(masses)) {
        std::ranges::transform(masses, masses.begin(), [&](double mass) { return std::abs(mass - centre); });
        const double halfWidth = signal::median(masses);
        isSharp = halfWidth < kSameMass * centre;
        // This is the error of the median of a Breit-Wigner distribution.
        error = std::numbers::pi / 2 * halfWidth / std::sqrt(static_cast<double>(masses.size()));
    }

    [[nodiscard]] bool agreesWith(double mass) const {
        return std::abs(mass - centre) <= (isSharp ? kSameMass * centre : 4 * error);
    }

    static constexpr double kSameMass = 1e-6;
    double centre;
    double error = 0;
    bool isSharp = false;
};

/// A value outside the range of its setting is ignored, since it is a placeholder or is not in GeV.
std::optional<double> ifWithin(std::optional<double> value, double least, double most) {
    return value && *value >= least && *value <= most ? value : std::nullopt;
}

}  // namespace

std::string_view ModelParameter::origin() const {
    return std::array{"settings", "header", "events", "default"}.at(static_cast<std::size_t>(from));
}

ModelParameters chooseParameters(const MatrixElementSettings& me, const std::set<std::string, std::less<>>& typed,
                                 const db::LheModel& file) {
    using From = ModelParameter::From;
    constexpr double kLightestGev = 1e-3;
    constexpr double kHeaviestGev = 1e5;
    const MatrixElementSettings usual;
    const auto choose = [&](const char* key, double MatrixElementSettings::* member,
                            std::optional<double> header) {
        if (typed.contains(key) || me.*member != usual.*member) {
            return ModelParameter{me.*member, From::Settings};
        }
        return ModelParameter{header.value_or(usual.*member), header ? From::Header : From::Default};
    };
    ModelParameters chosen{
        choose("me.top_mass", &MatrixElementSettings::topMass, ifWithin(file.topMass, kLightestGev, kHeaviestGev)),
        choose("me.top_width", &MatrixElementSettings::topWidth, ifWithin(file.topWidth, 0, kHeaviestGev)),
        choose("me.alpha_s", &MatrixElementSettings::alphaS, ifWithin(file.alphaS, 1e-6, 10))};
    if (file.topMasses.empty()) {
        return chosen;
    }
    const MassPeak peak(file.topMasses);
    if (chosen.topMass.from == From::Default && ifWithin(peak.centre, kLightestGev, kHeaviestGev) &&
        (peak.isSharp || !peak.agreesWith(usual.topMass))) {
        chosen.topMass = {peak.centre, From::Events};
    }
    chosen.topsMayBeOffShell = !peak.isSharp || peak.agreesWith(chosen.topMass.value);
    return chosen;
}

}  // namespace beambench::bench
