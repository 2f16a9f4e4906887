#include "bench/pipeline/waveform_chain.hpp"

namespace beambench::bench {
namespace {

calo::Clusterer clustererFor(const Settings& settings, const SourceInfo& source, const Tuning& tuning) {
    calo::Clusterer clusterer = makeClusterer(settings.pulses, source, tuning.constants);
    if (settings.beam.inFillLaserEvery != 0) {
        clusterer.expectLaser();
    }
    return clusterer;
}

}  // namespace

WaveformChain::WaveformChain(const Settings& settings, const SourceInfo& source, const Tuning& tuning,
                             Backend backend, LiveFills liveFills, const std::filesystem::path& database)
    : laser(settings, source),
      calo(tuning, clustererFor(settings, source, tuning), laser, backend),
      // With several crates the tagger runs on the CPU: on the GPU its small copies would wait behind whole fills.
      tagger(settings.infer, settings.calib, source, calo.config(),
             settings.usesEventBuilder() && backend == Backend::Cuda ? Backend::Cpu : backend, database),
      pedestals(source, calo.config().pedestalSamples),
      watch(calo.config(), settings.alarms, source),
      live(calo.config(), source.assumedSampleNs()),
      processors{&calo, &tagger},
      monitors{&pedestals, &watch} {
    if (settings.sections.get<PeakSettings>().measure == Switch::On) {
        processors.push_back(&peaks.emplace(settings, calo.config(), source, tuning.constants));
    }
    processors.push_back(&laser);
    if (liveFills == LiveFills::On) {
        monitors.push_back(&live);
    }
    if (liveFills == LiveFills::On && !calo.config().templates.empty()) {
        monitors.push_back(&spectra.emplace(settings, source.samples, source.assumedSampleNs()));
    }
}

}  // namespace beambench::bench
