#include "bench/workloads/inference/studies.hpp"

#include "beambench/errors.hpp"
#include "bench/emulation/emulated_fill.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "bench/tagger/island_features.hpp"
#include "bench/tagger/models.hpp"
#include "bench/tagger/runner.hpp"
#include "db/io/progress.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kBatch = 4096;
constexpr double kLeastMev = 100;

Runner open(inference::Precision precision, Backend backend, const std::string& file, std::string_view builtin,
            const TrainingSample& sizes) {
    const inference::Model model = modelOr(file, builtin);
    requirePorts(model, file, sizes.inputs, sizes.outputs);
    db::KernelFolder cache;
    return {model, {.precision = precision, .cache = &cache}, backend, kBatch};
}

void keep(const TrainingSample& part, TrainingSample* kept) {
    constexpr std::size_t kMostNumbers = std::size_t{1} << 29;
    if (kept == nullptr) {
        return;
    }
    if (kept->features.size() > kMostNumbers) {
        throw InputError("--out keeps up to 2 GiB of features: ask for fewer fills or clusters");
    }
    kept->inputs = part.inputs;
    kept->outputs = part.outputs;
    kept->features.insert(kept->features.end(), part.features.begin(), part.features.end());
    kept->truth.insert(kept->truth.end(), part.truth.begin(), part.truth.end());
}

/// Whether an island holds two or more positrons of at least kLeastMev. The positrons are in time order, and
/// `time` gives a positron's time in samples.
template <class Positrons, class Time, class Energy>
bool holdsTwo(const calo::Island& island, const Positrons& positrons, Time time, Energy mev) {
    const auto from = [&](double sample) { return std::ranges::lower_bound(positrons, sample, {}, time); };
    return std::ranges::count_if(
               from(island.firstSample), from(island.firstSample + island.length),
               [](double own) { return own >= kLeastMev; }, mev) > 1;
}

}  // namespace

PileupStudy studyPileup(const Settings& settings, const db::RunConstants& constants, Backend backend,
                        const std::string& model, std::uint64_t fills, TrainingSample* kept) {
    const emulator::CrateDetector detector = makeDetector(settings);
    const calo::Config config = withTemplates(engineConfigOf(settings, detector.map(), settings.crate.samples),
                                              settings.pulses, constants);
    if (config.islandForm == calo::IslandForm::PerCrystal) {
        throw InputError("the pile-up network needs islands of several crystals: choose another calo.islands");
    }
    TrainingSample part{kIslandFeatures, 1};
    Runner runner = open(settings.infer.precision, backend, model, pileupOnnx(), part);
    const auto engine = calo::makeEngine(config, backend);
    calo::Clusterer clusterer = makeClusterer(settings.pulses, emulatedDetector(settings.crate), constants);
    EmulatedFill samples(config);
    emulator::Shot shot;
    PileupStudy study{runner.engine().device()};
    PileupStudy::Tags fitted;
    std::vector<float> scores;
    const auto sampleOf = [&](const emulator::Positron& truth) { return truth.timeNs / shot.sampleNs; };
    db::Progress progress("emulating fills");
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        progress.set(fill, fills);
        detector.shoot(emulator::ShotKind::Fill, fill, {settings.crate.samples}, shot);
        const calo::Result result = engine->process(samples.digitize(detector, shot));
        const std::span<const calo::Positron> found = clusterer.cluster(result.pulses);
        describeIslands(config, result, part.features);
        runner.apply(part.features, scores);
        part.truth.clear();
        for (std::size_t i = 0; i < scores.size(); ++i) {
            const calo::Island& island = result.islands[i];
            const bool piled = holdsTwo(island, shot.positrons, sampleOf, &emulator::Positron::energyMev);
            const auto tag = piled ? &PileupStudy::Tags::right : &PileupStudy::Tags::fake;
            ++(piled ? study.piled : study.clean);
            study.network.*tag += scores[i] > settings.infer.threshold ? 1U : 0U;
            fitted.*tag += holdsTwo(island, found, &calo::Positron::time, &calo::Positron::mev) ? 1U : 0U;
            part.truth.push_back(piled ? 1 : 0);
        }
        keep(part, kept);
    }
    if (!config.templates.empty()) {
        study.templateFit = fitted;
    }
    return study;
}

TpcStudy studyTpc(inference::Precision precision, std::int64_t seed, Backend backend, const std::string& model,
                  std::uint64_t clusters, TrainingSample* kept) {
    constexpr std::size_t kOutputs = TpcClusters::kOutputs.size();
    Runner runner = open(precision, backend, model, tpcOnnx(), {TpcClusters::kFeatures, kOutputs});
    TpcStudy study{runner.engine().device()};
    std::vector<float> results;
    db::Progress progress("drawing clusters");
    for (std::uint64_t first = 0; first < clusters; first += kBatch) {
        progress.set(first, clusters);
        const TpcClusters made(seed, first, std::min<std::uint64_t>(kBatch, clusters - first));
        runner.apply(made.features, results);
        for (std::size_t i = 0; i < results.size(); ++i) {
            study.network.at(i % kOutputs).add(results[i] - made.truth[i]);
            study.centroid.at(i % kOutputs).add(made.centroids[i] - made.truth[i]);
        }
        keep({TpcClusters::kFeatures, kOutputs, made.features, made.truth}, kept);
    }
    return study;
}

}  // namespace beambench::bench
