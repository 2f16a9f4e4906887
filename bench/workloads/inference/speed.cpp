#include "bench/workloads/inference/speed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/support/peer.hpp"
#include "bench/support/timing.hpp"
#include "bench/tagger/models.hpp"
#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/speed_suite.hpp"
#include "bench/workloads/inference/tpc_clusters.hpp"
#include "boards/detector/random.hpp"
#include "db/io/output_file.hpp"
#include "db/model_file.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/program.hpp"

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

/// Gives the worst error over the first rows.
double compare(Runner& timed, std::size_t rows, Runner& reference, const Model& model) {
    double worst = 0;
    for (std::size_t port = 0; port < model.outputs().size(); ++port) {
        std::vector<float> expected(reference.capacity() * model.outputs()[port].size());
        std::vector<float> found(rows * model.outputs()[port].size());
        reference.fetch(port, expected);
        timed.fetch(port, found);
        for (std::size_t first = 0; first < found.size(); first += expected.size()) {
            const std::size_t count = std::min(expected.size(), found.size() - first);
            // A short last part is filled up, so that it is held to the same scale.
            std::vector<float> part = expected;
            std::copy_n(&found[first], count, part.begin());
            worst = std::max(worst, errorOfScale(part, expected));
        }
    }
    return worst;
}

/// Several calls are timed together, so that reading the clock and waiting for a GPU add little.
double timeCall(const Runner& runner, std::size_t rows, double seconds) {
    const bool onGpu = runner.engine().backend() == Backend::Cuda;
    const std::size_t calls = onGpu ? 20 : std::max<std::size_t>(100 / rows, 1);
    const auto queue = [&](void* stream) {
        for (std::size_t i = 0; i < calls; ++i) {
            runner.run(rows, stream);
        }
    };
    return medianSeconds(
               seconds, onGpu ? cuda::recorded(queue) : [&] { queue(nullptr); }) /
           static_cast<double>(calls);
}

/// A model's batches, and the peer's part in them.
class Measurement {
public:
    Measurement(Precision precision, std::int64_t seed, Backend backend, const InferenceCase& wanted)
        : precision_(precision),
          seed_(static_cast<std::uint64_t>(seed)),
          backend_(chooseBackend(backend)),
          wanted_(wanted) {}

    [[nodiscard]] Backend backend() const { return backend_; }

    /// `batches` has the largest first.
    [[nodiscard]] InferenceSpeed of(const std::string& onnx, const std::string& name,
                                    const std::vector<std::size_t>& batches, bool clusters) {
        const std::filesystem::path place = folder_.path() / std::to_string(files_.size());
        db::writeText(files_.emplace_back(place.string() + ".onnx"), db::Existing::Replace, onnx);
        const bool onGpu = backend_ == Backend::Cuda;
        db::KernelFolder cache(place);
        const Config config{precision_, onGpu ? precision_ : Precision::F32, &cache};
        const auto open = [&] { std::ignore = makeEngine(Model(onnx, name), config, backend_); };
        if (onGpu) {
            cuda::awaitDefaultStream();  // CUDA's own start is no part of a load
        }
        InferenceSpeed speed{.model = name,
                             .backend = backend_,
                             .coldSeconds = secondsFor(open),
                             .cachedSeconds = secondsFor(open)};

        constexpr double kMostReferenceWork = 3e7;
        const Model model(onnx, name);
        const auto checkedRows =
            static_cast<std::size_t>(std::clamp(kMostReferenceWork / workOf(*model.program()), 7.0, 509.0));
        Runner runner(model, config, backend_, batches.front());
        Runner reference(model, {}, Backend::Reference, std::min(batches.front(), checkedRows | 1));
        for (Runner* each : {&runner, &reference}) {
            fill(*each, model, clusters, seed_, reference.capacity());
        }
        speed.device = runner.engine().device();
        speed.passes = runner.engine().passes();
        speed.scratchBytes = runner.engine().scratchBytes(batches.front());
        speed.baselineRowsPerS =
            static_cast<double>(reference.capacity()) / secondsFor([&] { reference.run(reference.capacity()); });
        for (const std::size_t rows : batches) {
            speed.batches.push_back({rows, timeCall(runner, rows, wanted_.seconds)});
            speed.error = std::max(speed.error, compare(runner, rows, reference, model));
        }
        speed.resultsMatch = speed.error <= toleranceOf(precision_);
        if (onGpu) {
            constexpr int kRounds = 100;
            speed.limitRowsPerS =
                static_cast<double>(kRounds * batches.front()) / cuda::secondsToRead(runner.inputs(), kRounds);
        }
        return speed;
    }

    /// The peer's arguments for a batch of the model that was measured in that place.
    [[nodiscard]] std::vector<std::string> argumentsFor(std::size_t model, std::size_t rows) const {
        return {files_.at(model), std::to_string(rows), std::string(precisionName(precision_)),
                std::string(backendName(backend_))};
    }

    /// Starts the peer once for all those batches.
    void timePeer(const std::vector<std::string>& arguments, std::span<BatchSpeed* const> batches) const {
        if (wanted_.peer.empty()) {
            return;
        }
        const auto lines = askPeer(wanted_.peer, arguments).value_or(std::vector<std::string>());
        for (std::size_t i = 0; i < batches.size(); ++i) {
            const double seconds = lines.size() >= batches.size()
                                       ? std::strtod(lines[lines.size() - batches.size() + i].c_str(), nullptr)
                                       : 0;
            if (!(seconds > 0)) {
                throw InputError(fmt::format(
                    "--peer: '{}' failed, or {}", wanted_.peer,
                    batches.size() == 1
                        ? "its last line is not a number of seconds"
                        : fmt::format("its last {} lines are not numbers of seconds", batches.size())));
            }
            batches[i]->peerSeconds = seconds;
        }
    }

private:
    Precision precision_;
    std::uint64_t seed_;
    Backend backend_;
    const InferenceCase& wanted_;
    db::TemporaryFolder folder_;
    std::vector<std::string> files_;
};

}  // namespace

InferenceSpeed measureInference(Precision precision, std::int64_t seed, Backend backend,
                                const InferenceCase& wanted) {
    Measurement measurement(precision, seed, backend, wanted);
    const bool isStandard = wanted.model.empty();
    const std::string onnx = isStandard ? std::string(tpcOnnx()) : db::readModelFile(wanted.model);
    const std::string name = isStandard ? "246-128-128-7" : wanted.model;
    InferenceSpeed speed =
        measurement.of(onnx, name, batchesFor(Model(onnx, name), measurement.backend(), wanted.rows), isStandard);
    for (BatchSpeed& batch : speed.batches) {
        measurement.timePeer(measurement.argumentsFor(0, batch.rows), std::array{&batch});
    }
    return speed;
}

std::vector<InferenceSpeed> measureInferenceSuite(Precision precision, std::int64_t seed, Backend backend,
                                                  const InferenceCase& wanted) {
    constexpr std::size_t kSmallBatch = 64;
    constexpr std::size_t kFewerOnCpu = 16;
    Measurement measurement(precision, seed, backend, wanted);
    if (!wanted.model.empty() || measurement.backend() == Backend::Reference) {
        throw InputError("--suite times its own models, on the backend cpu or cuda");
    }
    std::vector<InferenceSpeed> all;
    for (const SuiteNetwork& network : suiteNetworks()) {
        const std::size_t large = network.gpuRows / (measurement.backend() == Backend::Cuda ? 1 : kFewerOnCpu);
        const std::string onnx = network.onnx();
        all.push_back(measurement.of(onnx, network.name,
                                     wanted.rows ? batchesFor(Model(onnx, network.name), backend, wanted.rows)
                                                 : std::vector{large, kSmallBatch},
                                     false));
    }
    std::vector<std::string> arguments;
    std::vector<BatchSpeed*> batches;
    for (std::size_t i = 0; i < all.size(); ++i) {
        for (BatchSpeed& batch : all[i].batches) {
            std::ranges::copy(measurement.argumentsFor(i, batch.rows), std::back_inserter(arguments));
            batches.push_back(&batch);
        }
    }
    measurement.timePeer(arguments, batches);
    return all;
}

}  // namespace beambench::bench
