#include "bench/workloads/amplitude/setup.hpp"

#include "bench/workloads/amplitude/aie_engine.hpp"

namespace beambench::bench {

std::optional<amplitude::Process> namedProcess(const MatrixElementSettings& me) {
    if (me.process == MatrixElementSettings::Process::Auto) {
        return std::nullopt;
    }
    return static_cast<amplitude::Process>(static_cast<int>(me.process) - 1);
}

Backend chooseAmplitudeBackend(Backend wanted) {
    return wanted == Backend::Aie ? wanted : amplitude::chooseBackend(wanted);
}

amplitude::Precision precisionOf(const MatrixElementSettings& me, Backend backend) {
    using enum MatrixElementSettings::Precision;
    const bool single = me.precision == Auto ? backend == Backend::Aie : me.precision == F32;
    return single ? amplitude::Precision::F32 : amplitude::Precision::F64;
}

OpenEngine openEngine(const AieSettings& aie, const amplitude::Config& config, Backend backend) {
    if (backend != Backend::Aie) {
        return {makeEngine(config, backend)};
    }
    std::unique_ptr<vck190::Device> device = openVck190(aie);
    const bool emulated = device->identity().emulated;
    return {makeAieEngine(config, std::move(device)), emulated};
}

amplitude::Config amplitudeConfigOf(const MatrixElementSettings& me, amplitude::Process process, Backend backend) {
    return {process, precisionOf(me, backend), me.topMass, me.topWidth, me.threads};
}

amplitude::Source phaseSpaceOf(const MatrixElementSettings& me, std::int64_t seed) {
    return {.process = namedProcess(me).value_or(amplitude::Process::GgTtg),
            .topMass = me.topMass,
            .sqrtS = me.sqrtS,
            .maxSqrtS = me.maxSqrtS,
            .maxRapidity = me.maxRapidity,
            .alphaS = me.alphaS,
            .seed = static_cast<std::uint64_t>(seed)};
}

std::size_t asLongAs(std::size_t eventsOfGgTtg, amplitude::Process process) {
    constexpr std::array<std::size_t, amplitude::kAllProcesses.size()> kCosts{1, 1, 8, 128};
    return std::max<std::size_t>(eventsOfGgTtg / kCosts.at(static_cast<std::size_t>(process)), 1);
}

Sample::Sample(const amplitude::Source& source, std::uint64_t first, std::size_t count)
    : momenta(count * particlesOf(source.process)), alphaS(count), weights(count) {
    generate(source, first, points());
}

double relativeDifference(double ours, double theirs) {
    const double ratio = ours == theirs ? 0 : std::abs(ours - theirs) / std::max(std::abs(ours), std::abs(theirs));
    return std::isnan(ratio) ? 1 : ratio;
}

void Differences::add(std::uint64_t event, double ours, double theirs) {
    const double error = relativeDifference(ours, theirs);
    errors.add(error);
    if (error > worst) {
        worst = error;
        worstEvent = event;
    }
}

double toleranceOf(amplitude::Precision precision) {
    return precision == amplitude::Precision::F32 ? 1e-4 : 1e-10;
}

}  // namespace beambench::bench
