#include "engine/amplitude/phase_space.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "engine/amplitude/backends.hpp"

namespace beambench::amplitude {

void generate(const Source& source, std::uint64_t first, const Points& points) {
    checkSizes(source.process, points.events(),
               points.weights.empty() ? points.alphaS.size() : points.weights.size());
    if (!(source.topMass > 0 && source.sqrtS > 2 * source.topMass)) {
        throw InputError(
            fmt::format("an energy of {} GeV cannot make two tops of {} GeV", source.sqrtS, source.topMass));
    }
    if (!std::isfinite(source.sqrtS + source.maxSqrtS + std::cosh(source.maxRapidity))) {
        throw InputError("the energies and the rapidity of phase space must be finite");
    }
    if (points.onDevice) {
        generateOnDevice(source, first, points);
        return;
    }
    for (std::size_t index = 0; index < points.alphaS.size(); ++index) {
        drawPoint(source, first, points, index);
    }
}

}  // namespace beambench::amplitude
