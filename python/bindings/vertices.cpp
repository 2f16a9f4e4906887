#include <fmt/format.h>

#include "bench/workloads/vertex/reports.hpp"
#include "engine/cuda/device.hpp"
#include "engine/vertex/rules.hpp"
#include "python/bindings/engines.hpp"

namespace beambench::python {
namespace {

constexpr std::size_t kLineFloats = 6;

/// The arrays that describe some lines. Each of the last three may be null.
struct LineArrays {
    LineArrays(const py::object& lines, const py::object& t, const py::object& tErr, const py::object& event)
        : points(lines, "lines") {
        const Shape& shape = points.shape();
        if (shape.size() != 2 || shape[1] != kLineFloats || shape[0] > vertex::kMaxLines) {
            points.fail(fmt::format("has the shape ({}): give up to {} rows of x, y, z, dx, dy and dz",
                                    fmt::join(shape, ", "), vertex::kMaxLines));
        }
        times = columnOf(t, "t");
        errors = columnOf(tErr, "t_err");
        events = columnOf(event, "event");
    }

    [[nodiscard]] std::size_t count() const { return points.shape().front(); }
    [[nodiscard]] std::unique_ptr<ArrayView> columnOf(const py::object& array, const char* name) const {
        if (array.is_none()) {
            return nullptr;
        }
        auto column = std::make_unique<ArrayView>(array, name);
        column->requireBeside(points);
        if (column->shape() != Shape{count()}) {
            column->fail(fmt::format("has the shape ({}), but there are {} lines",
                                     fmt::join(column->shape(), ", "), count()));
        }
        return column;
    }

    ArrayView points;
    std::unique_ptr<ArrayView> times;
    std::unique_ptr<ArrayView> errors;
    std::unique_ptr<ArrayView> events;  ///< numbered from 0, without gaps
};

db::LineFile lineFileOf(const LineArrays& given) {
    db::LineFile file{.timeColumn = given.times ? "t" : ""};
    const std::span points = given.points.as<const float>();
    const auto times = given.times ? given.times->as<const double>() : std::span<const double>();
    const auto errors = given.errors ? given.errors->as<const double>() : std::span<const double>();
    for (std::size_t i = 0; i < given.count(); ++i) {
        const std::span p = points.subspan(i * kLineFloats, kLineFloats);
        file.lines.push_back(
            {p[0], p[1], p[2], p[3], p[4], p[5], times.empty() ? 0 : times[i], errors.empty() ? 0 : errors[i]});
        file.firstInvalid =
            file.firstInvalid == 0 && !vertex::isValid(file.lines.back()) ? i + 1 : file.firstInvalid;
    }
    if (given.events) {
        file.events.columns = {"event"};
        for (const std::int64_t event : given.events->as<const std::int64_t>()) {
            if (event < 0 || std::cmp_greater_equal(event, given.count())) {
                given.events->fail("must count from 0, without gaps");
            }
            file.events.ofRow.push_back(static_cast<std::uint32_t>(event));
            while (std::ssize(file.events.names) <= event) {
                file.events.names.push_back(std::to_string(file.events.names.size()));
            }
        }
    }
    return file;
}

class VertexFinder {
public:
    using Point = std::optional<std::pair<double, double>>;

    VertexFinder(const bench::Setup& setup, std::optional<int> gpu)
        : cuts_(cutsOf(settingsOf(setup).sections.get<bench::VertexSettings>(), bench::LinesFrom::File)),
          engine_(withoutGil([&] {
              const OnGpu chosen(gpu);
              return vertex::makeEngine({.cuts = cuts_, .assignsLines = true}, backendFor(setup, gpu));
          })) {}

    py::tuple find(const py::object& lines, const py::object& t, const py::object& tErr, const py::object& event,
                   Point beam) {
        const LineArrays given(lines, t, tErr, event);
        return tupleOfVertices(withoutGil(mutex_, [&] {
            const bench::VertexRequest request = requestFor("lines", beam);
            return given.points.gpu() ? findOnGpu(given, request.beam)
                                      : findVerticesAmong(lineFileOf(given), request, *engine_, cuts_);
        }));
    }

    py::tuple findInFile(const std::filesystem::path& file, Point beam) {
        return tupleOfVertices(withoutGil(mutex_, [&] {
            return findVerticesAmong(db::readLines(file), requestFor(file, beam), *engine_, cuts_);
        }));
    }

private:
    static bench::VertexRequest requestFor(const std::string& name, Point beam) {
        return {name, beam ? std::optional(vertex::Beam{beam->first, beam->second}) : std::nullopt};
    }

    bench::ReportedVertices findOnGpu(const LineArrays& given, const std::optional<vertex::Beam>& beam) {
        if (!beam || given.events || (given.times == nullptr) != (given.errors == nullptr)) {
            throw InputError(
                "lines on the GPU are not copied to the host to be looked at, so they need the beam's position, "
                "must "
                "be of one event, and need t_err if they have t");
        }
        const OnGpu chosen(given.points.gpu());
        const Buffer lines = cuda::allocateDevice(given.count() * sizeof(vertex::Line));
        const auto place = [&](const void* from, std::size_t width, std::size_t offset) {
            cuda::copyRowsOnDevice(from, width, lines.as<std::byte>() + offset, sizeof(vertex::Line), width,
                                   given.count());
        };
        place(given.points.as<const float>().data(), kLineFloats * sizeof(float), offsetof(vertex::Line, x));
        if (given.times) {
            place(given.times->as<const double>().data(), sizeof(double), offsetof(vertex::Line, t));
            place(given.errors->as<const double>().data(), sizeof(double), offsetof(vertex::Line, tErr));
        }
        bench::ReportedVertices all{{engine_->find({lines.as<const vertex::Line>(), given.count()}, *beam)}};
        all.report.add("backend", backendName(engine_->backend())).add("device", engine_->device());
        all.report.add("beam/x", beam->x)
            .add("beam/y", beam->y)
            .add("beam/from", "argument")
            .add("lines", given.count());
        bench::describe(all.found.result, all.report);
        return all;
    }

    /// The vertices' columns, the name of each event, the report, and each line's vertex.
    static py::tuple tupleOfVertices(const bench::ReportedVertices& all) {
        const std::vector<vertex::Vertex>& vertices = all.found.result.vertices;
        py::dict columns;
        const auto add = [&]<class Number>(const char* name, Number /*type*/, const auto& valueOf) {
            std::vector<Number> values(vertices.size());
            std::ranges::transform(vertices, values.begin(), valueOf);
            columns[name] = arrayOf(std::move(values));
        };
        if (!all.found.events.columns.empty()) {
            columns["event"] = arrayOf(all.found.events.ofRow);
        }
        using vertex::Vertex;
        for (const auto& [name, member] :
             {std::pair{"x", &Vertex::x}, {"y", &Vertex::y}, {"z", &Vertex::z}, {"t", &Vertex::t}}) {
            add(name, 0.0, std::mem_fn(member));
        }
        add("n_lines", std::int64_t{}, std::mem_fn(&Vertex::lines));
        add("t_err", 0.0, std::mem_fn(&Vertex::tErr));
        add("rms_distance", 0.0, [](const Vertex& own) { return std::sqrt(own.meanSquare); });
        add("z_err", 0.0, [](const Vertex& own) { return std::sqrt(own.covariance.back()); });
        for (std::size_t i = 0; const char* name : {"cov_xx", "cov_xy", "cov_xz", "cov_yy", "cov_yz", "cov_zz"}) {
            add(name, 0.0, [at = i++](const Vertex& own) { return own.covariance.at(at); });
        }
        return py::make_tuple(columns, textsOf(all.found.events.names), dictOf(all.report),
                              arrayOf(all.found.result.vertexOfLine));
    }

    vertex::Cuts cuts_;
    std::mutex mutex_;
    std::unique_ptr<vertex::Engine> engine_;
};

}  // namespace

void bindVertices(py::module_& core) {
    py::class_<VertexFinder>(core, "VertexFinder")
        .def(py::init<const bench::Setup&, std::optional<int>>(), py::arg("setup"), py::arg("gpu"))
        .def("find", &VertexFinder::find, py::arg("lines"), py::arg("t"), py::arg("t_err"), py::arg("event"),
             py::arg("beam"))
        .def("find_in_file", &VertexFinder::findInFile, py::arg("file"), py::arg("beam"));
}

}  // namespace beambench::python
