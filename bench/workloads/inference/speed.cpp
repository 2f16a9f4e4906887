#include "bench/workloads/inference/speed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/support/peer.hpp"
#include "bench/support/timing.hpp"
#include "bench/tagger/models.hpp"
#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/tpc_clusters.hpp"
#include "boards/detector/random.hpp"
#include "db/io/output_file.hpp"
#include "db/model_file.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

using namespace inference;

constexpr std::size_t kStandardRows = 262144;
constexpr std::size_t kMostNumbers = std::size_t{1} << 29;

std::vector<std::size_t> batchesFor(const Model& model, Backend backend, std::optional<std::uint64_t> wanted) {
    std::size_t numbers = 0;
    for (const auto* ports : {&model.inputs(), &model.outputs()}) {
        for (const Port& port : *ports) {
            numbers += port.size();
        }
    }
    const std::size_t most = std::max<std::size_t>(kMostNumbers / std::max<std::size_t>(numbers, 1), 1);
    if (wanted > most) {
        throw InputError(fmt::format("a batch of this model may have up to {} rows", most));
    }
    std::vector<std::size_t> batches{
        wanted.value_or(std::min(backend == Backend::Reference ? 1024 : kStandardRows, most))};
    for (const std::size_t smaller : {std::size_t{40000}, std::size_t{1}}) {
        if (!wanted && smaller < batches.front()) {
            batches.push_back(smaller);
        }
    }
    for (std::size_t& rows : batches) {
        rows = (rows + model.rowsTogether() - 1) / model.rowsTogether() * model.rowsTogether();
    }
    return batches;
}

/// Loads rows that repeat with that period: TPC clusters for the TPC network, or else numbers from 0 to 1.
void fill(Runner& runner, const Model& model, bool clusters, std::uint64_t seed, std::size_t period) {
    for (std::size_t port = 0; port < model.inputs().size(); ++port) {
        const std::size_t size = model.inputs()[port].size();
        std::vector<float> numbers(period * size);
        emulator::Random random(seed, emulator::Purpose::Clusters, {port, 0});
        std::ranges::generate(numbers, [&] { return static_cast<float>(random.uniform()); });
        if (clusters) {
            numbers = TpcClusters(seed, 0, period).features;
        }
        numbers.resize(runner.capacity() * size);
        for (std::size_t i = period * size; i < numbers.size(); ++i) {
            numbers[i] = numbers[i - (period * size)];
        }
        runner.load(port, numbers);
    }
}

/// Gives the worst error over all rows.
double compare(Runner& timed, Runner& reference, const Model& model) {
    double worst = 0;
    for (std::size_t port = 0; port < model.outputs().size(); ++port) {
        std::vector<float> expected(reference.capacity() * model.outputs()[port].size());
        std::vector<float> found(timed.capacity() * model.outputs()[port].size());
        reference.fetch(port, expected);
        timed.fetch(port, found);
        for (std::size_t first = 0; first < found.size(); first += expected.size()) {
            const std::size_t count = std::min(expected.size(), found.size() - first);
            worst = std::max(
                worst, errorOfScale(std::span(found).subspan(first, count), std::span(expected).first(count)));
        }
    }
    return worst;
}

double timeCall(const Runner& runner, std::size_t rows, double seconds) {
    // Several calls are timed together, so that reading the clock and waiting for a GPU add little.
    const std::size_t calls =
        runner.engine().backend() == Backend::Cuda ? 100 : std::max<std::size_t>(100 / rows, 1);
    const auto turn = [&] {
        for (std::size_t i = 0; i < calls; ++i) {
            runner.run(rows);
        }
        runner.wait();
    };
    return medianSeconds(seconds, turn) / static_cast<double>(calls);
}

double timePeer(const std::string& command, const std::vector<std::string>& arguments) {
    const auto lines = askPeer(command, arguments);
    const double seconds = lines && !lines->empty() ? std::strtod(lines->back().c_str(), nullptr) : 0;
    if (!(seconds > 0)) {
        throw InputError(fmt::format("--peer: '{}' failed, or its last line is not a number of seconds", command));
    }
    return seconds;
}

}  // namespace

InferenceSpeed measureInference(inference::Precision precision, std::int64_t seed, Backend backend,
                                const InferenceCase& wanted) {
    backend = chooseBackend(backend);
    const bool onGpu = backend == Backend::Cuda;
    const std::string onnx = wanted.model.empty() ? std::string(tpcOnnx()) : db::readModelFile(wanted.model);
    const Model model(onnx, wanted.model);
    const std::vector<std::size_t> batches = batchesFor(model, backend, wanted.rows);

    const db::TemporaryFolder folder;
    db::KernelFolder cache(folder.path());
    const Config config{precision, onGpu ? precision : Precision::F32, &cache};
    const auto open = [&] { std::ignore = makeEngine(Model(onnx, wanted.model), config, backend); };
    if (onGpu) {
        cuda::awaitDefaultStream();  // CUDA's own start is no part of a load
    }
    InferenceSpeed speed{.backend = backend, .coldSeconds = secondsFor(open), .cachedSeconds = secondsFor(open)};

    Runner runner(model, config, backend, batches.front());
    Runner reference(model, {}, Backend::Reference, std::min<std::size_t>(batches.front(), 509));
    for (Runner* each : {&runner, &reference}) {
        fill(*each, model, wanted.model.empty(), seed, reference.capacity());
    }
    speed.device = runner.engine().device();
    speed.passes = runner.engine().passes();
    speed.scratchBytes = runner.engine().scratchBytes(batches.front());
    speed.baselineRowsPerS =
        static_cast<double>(reference.capacity()) / timeCall(reference, reference.capacity(), wanted.seconds / 8);
    runner.run(batches.front());
    speed.error = compare(runner, reference, model);
    speed.resultsMatch = speed.error <= toleranceOf(precision);

    const std::filesystem::path file = folder.path() / "model.onnx";
    db::writeText(file, db::Existing::Replace, onnx);
    for (const std::size_t rows : batches) {
        BatchSpeed& batch = speed.batches.emplace_back(BatchSpeed{rows, timeCall(runner, rows, wanted.seconds)});
        if (!wanted.peer.empty()) {
            batch.peerSeconds =
                timePeer(wanted.peer, {file, std::to_string(rows), std::string(precisionName(precision)),
                                       std::string(backendName(backend))});
        }
    }
    if (onGpu) {
        constexpr int kRounds = 100;
        speed.limitRowsPerS =
            static_cast<double>(kRounds * batches.front()) / cuda::secondsToRead(runner.inputs(), kRounds);
    }
    return speed;
}

}  // namespace beambench::bench
