#include "bench/workloads/amplitude/setup.hpp"

#include "bench/workloads/amplitude/aie_engine.hpp"

namespace beambench::bench {

std::optional<amplitude::Process> namedProcess(const Settings& settings) {
    if (settings.me.process == Settings::MatrixElements::Process::Auto) {
        return std::nullopt;
    }
    return static_cast<amplitude::Process>(static_cast<int>(settings.me.process) - 1);
}

Backend chooseAmplitudeBackend(Backend wanted) {
    return wanted == Backend::Aie ? wanted : amplitude::chooseBackend(wanted);
}

amplitude::Precision precisionOf(const Settings& settings, Backend backend) {
    using enum Settings::MatrixElements::Precision;
    const bool single = settings.me.precision == Auto ? backend == Backend::Aie : settings.me.precision == F32;
    return single ? amplitude::Precision::F32 : amplitude::Precision::F64;
}

OpenEngine openEngine(const Settings& settings, const amplitude::Config& config, Backend backend) {
    if (backend != Backend::Aie) {
        return {makeEngine(config, backend)};
    }
    std::unique_ptr<vck190::Device> device = openVck190(settings);
    const bool emulated = device->identity().emulated;
    return {makeAieEngine(config, std::move(device)), emulated};
}

amplitude::Config amplitudeConfigOf(const Settings& settings, amplitude::Process process, Backend backend) {
    const Settings::MatrixElements& me = settings.me;
    return {process, precisionOf(settings, backend), me.topMass, me.topWidth, me.threads};
}

amplitude::Source phaseSpaceOf(const Settings& settings) {
    const Settings::MatrixElements& me = settings.me;
    return {.process = namedProcess(settings).value_or(amplitude::Process::GgTtg),
            .topMass = me.topMass,
            .sqrtS = me.sqrtS,
            .maxSqrtS = me.maxSqrtS,
            .maxRapidity = me.maxRapidity,
            .alphaS = me.alphaS,
            .seed = static_cast<std::uint64_t>(settings.seed)};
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
