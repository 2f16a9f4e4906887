#include <fmt/format.h>

#include <chrono>

#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "engine/cuda/device.hpp"
#include "python/bindings/engines.hpp"

namespace beambench::python {
namespace {

using amplitude::Process;
using bench::MatrixElementSettings;

Process processOf(const ArrayView& momenta, const MatrixElementSettings& me) {
    const Shape& shape = momenta.shape();
    for (const Process process : amplitude::kAllProcesses) {
        if (shape.size() == 3 && shape[1] == particlesOf(process) && shape[2] == 4) {
            if (const Process named = namedProcess(me).value_or(process); named != process) {
                momenta.fail(
                    fmt::format("has the particles of {}, not of {}", processName(process), processName(named)));
            }
            return process;
        }
    }
    momenta.fail(fmt::format("has the shape ({}): give events x particles x 4, with {} to {} particles",
                             fmt::join(shape, ", "), particlesOf(Process::GgTt),
                             particlesOf(amplitude::kAllProcesses.back())));
}

class AmplitudeEngines {
public:
    AmplitudeEngines(const bench::Setup& setup, std::optional<int> gpu)
        : settings_(settingsOf(setup)),
          me_(settings_.sections.get<MatrixElementSettings>()),
          backend_(backendFor(setup, gpu)) {}

    /// Returns the results, how many of them are NaN, the backend, and the seconds that the engine itself took.
    py::tuple evaluate(const py::object& array, const py::object& alphaS, const py::object& out) {
        const ArrayView momenta(array, "momenta");
        const Process process = processOf(momenta, me_);
        const std::span numbers = momenta.as<const double>();
        const Shape events{momenta.shape().front()};
        const py::object results = out.is_none() ? newArray(events, typeCode<double>(), momenta.gpu()) : out;
        const ArrayView me2(results, "out", ArrayView::Use::Write);
        const std::span<double> to = oneForEachEvent<double>(me2, momenta);
        const bool isConstant = alphaS.is_none() || py::isinstance<py::float_>(alphaS);
        const double constant = py::isinstance<py::float_>(alphaS) ? alphaS.cast<double>() : me_.alphaS;
        const auto own = isConstant ? nullptr : std::make_unique<ArrayView>(alphaS, "alpha_s");
        const auto couplings = own ? oneForEachEvent<const double>(*own, momenta) : std::span<const double>();

        const auto [tally, backend, seconds] = withoutGil(mutex_, [&] {
            const OnGpu chosen(momenta.gpu());
            amplitude::Engine& engine = engineFor(process);
            const amplitude::Events batch{
                {reinterpret_cast<const amplitude::Momentum*>(numbers.data()), numbers.size() / 4},
                isConstant ? repeated(constant, to.size(), momenta.gpu().has_value()) : couplings,
                momenta.gpu().has_value()};
            const auto start = std::chrono::steady_clock::now();
            const amplitude::Tally counted = engine.evaluate(batch, to);
            return std::tuple(counted, engine.backend(),
                              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        });
        return py::make_tuple(results, tally.invalid, backendName(backend), seconds);
    }

private:
    template <class Number>
    static std::span<Number> oneForEachEvent(const ArrayView& values, const ArrayView& momenta) {
        values.requireBeside(momenta);
        if (values.shape() != Shape{momenta.shape().front()}) {
            values.fail(fmt::format("has the shape ({}), but there are {} events", fmt::join(values.shape(), ", "),
                                    momenta.shape().front()));
        }
        return values.as<Number>();
    }

    amplitude::Engine& engineFor(Process process) {
        std::unique_ptr<amplitude::Engine>& engine = engines_[process];
        if (!engine) {
            const Backend backend = bench::chooseAmplitudeBackend(backend_);
            engine = openEngine(settings_.sections.get<bench::AieSettings>(),
                                amplitudeConfigOf(me_, process, backend), backend)
                         .engine;
        }
        return *engine;
    }

    /// The engine takes a coupling for each event, so a constant one is written out, and kept for the next call.
    std::span<const double> repeated(double value, std::size_t events, bool onDevice) {
        if (std::pair(value, onDevice) != repeatedAs_ || repeated_.bytes().size() < events * sizeof(double)) {
            const std::vector<double> all(events, value);
            const std::span bytes = std::as_bytes(std::span(all));
            repeated_ = onDevice ? cuda::copyToDevice(bytes) : allocateBuffer(Backend::Cpu, bytes.size());
            std::ranges::copy(bytes.first(onDevice ? 0 : bytes.size()), repeated_.bytes().begin());
            repeatedAs_ = {value, onDevice};
        }
        return {repeated_.as<const double>(), events};
    }

    bench::Settings settings_;
    MatrixElementSettings me_;
    Backend backend_;
    std::mutex mutex_;
    std::map<Process, std::unique_ptr<amplitude::Engine>> engines_;
    Buffer repeated_;
    std::pair<double, bool> repeatedAs_;
};

/// A result for each of the file's events, and the warnings.
py::tuple evaluateEventFile(const std::filesystem::path& path, const bench::Setup& setup) {
    std::vector<double> all;
    const bench::FileEvaluation outcome = withoutGil([&] {
        return bench::evaluateFile(path, settingsOf(setup), setup.backend, [&](std::uint64_t event, double me2) {
            all.resize(event, NAN);
            all.push_back(me2);
        });
    });
    all.resize(outcome.evaluated + outcome.skipped + outcome.tally.invalid, NAN);
    return py::make_tuple(arrayOf(std::move(all)), textsOf(outcome.warnings));
}

py::tuple drawPhaseSpace(std::size_t events, std::int64_t seed, const bench::Setup& setup) {
    const amplitude::Source source = phaseSpaceOf(settingsOf(setup).sections.get<MatrixElementSettings>(), seed);
    const py::object momenta =
        newArray({events, particlesOf(source.process), 4}, typeCode<double>(), std::nullopt);
    const py::object weights = newArray({events}, typeCode<double>(), std::nullopt);
    const ArrayView numbers(momenta, "momenta", ArrayView::Use::Write);
    const ArrayView ofWeights(weights, "weights", ArrayView::Use::Write);
    withoutGil([&] {
        std::vector<double> alphaS(events);
        const std::span all(reinterpret_cast<amplitude::Momentum*>(numbers.as<double>().data()),
                            numbers.size() / 4);
        amplitude::generate(source, 0, {all, alphaS, ofWeights.as<double>()});
    });
    return py::make_tuple(momenta, weights);
}

}  // namespace

void bindAmplitudes(py::module_& core) {
    py::class_<AmplitudeEngines>(core, "AmplitudeEngines")
        .def(py::init<const bench::Setup&, std::optional<int>>(), py::arg("setup"), py::arg("gpu"))
        .def("evaluate", &AmplitudeEngines::evaluate, py::arg("momenta"), py::arg("alpha_s"), py::arg("out"));
    core.def("evaluate_file", evaluateEventFile, py::arg("path"), py::arg("setup"));
    core.def("phase_space", drawPhaseSpace, py::arg("events"), py::arg("seed"), py::arg("setup"));
}

}  // namespace beambench::python
