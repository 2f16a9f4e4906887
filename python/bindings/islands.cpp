#include <fmt/format.h>

#include "bench/emulation/simulated_file.hpp"
#include "bench/workloads/calo/array_islands.hpp"
#include "python/bindings/engines.hpp"

namespace beambench::python {
namespace {

db::WaveformArray waveformsIn(const ArrayView& samples) {
    Shape shape = samples.shape();
    if (shape.empty() || shape.size() > 3) {
        samples.fail(fmt::format("has the shape ({}): give channels x samples, or fills x channels x samples",
                                 fmt::join(shape, ", ")));
    }
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    const auto narrowed = [](std::uint64_t size) {
        return static_cast<std::uint32_t>(std::min<std::uint64_t>(size, UINT32_MAX));
    };
    db::WaveformArray array{.fills = shape[0], .channels = narrowed(shape[1]), .samples = narrowed(shape[2])};
    if (samples.type() == typeCode<double>()) {
        array.all = samples.as<const double>();
    } else if (samples.type() == typeCode<std::uint16_t>()) {
        array.all = samples.as<const std::uint16_t>();
    } else {
        array.all = samples.as<const std::int16_t>();
    }
    return array;
}

class BoundIslandFinder {
public:
    BoundIslandFinder(const bench::Setup& setup, std::optional<int> gpu)
        // The CPU has finished before a GPU could have fetched samples that are not in pinned memory.
        : finder_(settingsOf(setup),
                  !gpu && setup.backend == Backend::Auto ? Backend::Cpu : backendFor(setup, gpu)) {}

    py::dict find(const py::object& array) {
        const ArrayView samples(array, "samples");
        bench::ArrayIslands found = withoutGil(mutex_, [&] {
            const OnGpu chosen(samples.gpu());
            return finder_.find(waveformsIn(samples), samples.gpu().has_value());
        });
        return py::dict(
            py::arg("pedestals") = arrayOf(std::move(found.pedestals)),
            py::arg("noise") = arrayOf(std::move(found.noise)), py::arg("fill") = arrayOf(std::move(found.fill)),
            py::arg("first_sample") = arrayOf(std::move(found.firstSample)),
            py::arg("length") = arrayOf(std::move(found.length)),
            py::arg("channel") = arrayOf(std::move(found.channel)),
            py::arg("q_sum") = arrayOf(std::move(found.qSum)), py::arg("step") = found.step,
            py::arg("negative_channels") = found.negativeChannels, py::arg("threshold") = found.threshold,
            py::arg("pedestal_samples") = found.pedestalSamples, py::arg("backend") = backendName(found.backend));
    }

    double timeBareEngine(const py::object& array) {
        const ArrayView samples(array, "samples");
        std::ignore = samples.as<const std::int16_t>();
        return withoutGil(mutex_, [&] {
            const OnGpu chosen(samples.gpu());
            return finder_.timeBareEngine(waveformsIn(samples), samples.gpu().has_value());
        });
    }

private:
    std::mutex mutex_;
    bench::IslandFinder finder_;
};

}  // namespace

void bindIslands(py::module_& core) {
    core.def(
        "simulate",
        [](const std::filesystem::path& file, std::uint64_t fills) {
            withoutGil([&] {
                std::ignore = bench::simulateToFile(file, db::Existing::Keep,
                                                    bench::loadSettings({}, {"beam.seed=1"}), fills);
            });
        },
        py::arg("file"), py::arg("fills"));
    py::class_<BoundIslandFinder>(core, "IslandFinder")
        .def(py::init<const bench::Setup&, std::optional<int>>(), py::arg("setup"), py::arg("gpu"))
        .def("find", &BoundIslandFinder::find, py::arg("samples"))
        .def("time_bare_engine", &BoundIslandFinder::timeBareEngine, py::arg("samples"));
}

}  // namespace beambench::python
