#include <deque>

#include "bench/workloads/inference/model_on_arrays.hpp"
#include "python/bindings/engines.hpp"

namespace beambench::python {
namespace {

/// The rows of one input: as float32 for the engine, and as the user gave them for the checks.
class GivenRows final : public db::NumberArray {
public:
    /// `exact` holds the rows as doubles, or is None if they were float32. `type` is NumPy's code of their type.
    GivenRows(const py::handle& rows, const py::handle& exact, std::string type, const std::string& name)
        : rows_(rows, name), type_(std::move(type)) {
        std::ignore = rows_.as<const float>();
        if (!exact.is_none()) {
            exact_ = std::make_unique<ArrayView>(exact, name);
            if (exact_->gpu() || exact_->as<const double>().size() != rows_.size()) {
                fail("has two forms that do not match");
            }
        }
    }

    [[nodiscard]] const ArrayView& rows() const { return rows_; }
    [[nodiscard]] const Shape& shape() const override { return rows_.shape(); }
    [[nodiscard]] std::uint64_t size() const override { return rows_.size(); }
    [[nodiscard]] std::string_view type() const override { return type_; }
    [[noreturn]] void fail(std::string_view cause) const override { rows_.fail(cause); }

    /// The rows as an engine takes them for that input.
    [[nodiscard]] const void* heldFor(const inference::Port& port) {
        if (!port.wide) {
            return rows_.as<const float>().data();
        }
        if (exact_) {
            return exact_->as<const double>().data();
        }
        widened_.resize(size());
        read(0, widened_);
        return widened_.data();
    }

    void read(std::uint64_t first, std::span<double> to) const override {
        if (exact_) {
            std::ranges::copy(exact_->as<const double>().subspan(first, to.size()), to.begin());
        } else if (rows_.gpu()) {
            fail("the model takes integers or doubles here: give all arrays on the host");
        } else {
            std::ranges::copy(rows_.as<const float>().subspan(first, to.size()), to.begin());
        }
    }

private:
    ArrayView rows_;
    std::unique_ptr<ArrayView> exact_;
    std::string type_;
    std::vector<double> widened_;
};

class BoundModel {
public:
    using Given = std::tuple<py::object, py::object, std::string>;

    BoundModel(const std::filesystem::path& file, const bench::Setup& setup, std::optional<int> gpu)
        : model_(withoutGil([&] {
              const OnGpu chosen(gpu);
              return std::make_unique<bench::ModelOnArrays>(file, settingsOf(setup).infer.precision,
                                                            backendFor(setup, gpu));
          })) {}

    [[nodiscard]] py::list inputs() const {
        py::list all;
        for (const inference::GraphInput& input : model_->inputs()) {
            all.append(py::make_tuple(textOf(input.name), input.axes));
        }
        return all;
    }

    py::dict run(const std::vector<Given>& given) {
        std::deque<GivenRows> inputs;
        std::vector<const db::NumberArray*> arrays;
        std::vector<const void*> from;
        for (const auto& [rows, exact, type] : given) {
            const GivenRows& own =
                inputs.emplace_back(rows, exact, type, fmt::format("input {}", inputs.size() + 1));
            own.rows().requireBeside(inputs.front().rows());
            arrays.push_back(&own);
        }
        const std::optional<int> gpu = inputs.empty() ? std::nullopt : inputs.front().rows().gpu();
        // The lock is held until the end, since another call may change the outputs' shapes.
        std::unique_lock lock(mutex_, std::defer_lock);
        const std::uint64_t rows = withoutGil([&] {
            lock.lock();
            const OnGpu chosen(gpu);
            const std::uint64_t count = model_->prepare(arrays, gpu.has_value());
            for (GivenRows& own : inputs) {
                from.push_back(own.heldFor(model_->model().inputs()[from.size()]));
            }
            return count;
        });
        py::dict results;
        std::deque<ArrayView> outputs;
        std::vector<py::object> kept;
        std::vector<void*> to;
        for (const inference::Port& port : model_->model().outputs()) {
            results[textOf(port.name)] = kept.emplace_back(
                newArray(model_->shapeOf(port, rows), port.wide ? typeCode<double>() : typeCode<float>(), gpu));
            const ArrayView& view = outputs.emplace_back(kept.back(), port.name, ArrayView::Use::Write);
            to.push_back(port.wide ? static_cast<void*>(view.as<double>().data()) : view.as<float>().data());
        }
        withoutGil([&] {
            const OnGpu chosen(gpu);
            model_->run(rows, from, to, gpu.has_value());
        });
        return results;
    }

private:
    std::mutex mutex_;
    std::unique_ptr<bench::ModelOnArrays> model_;
};

}  // namespace

void bindInference(py::module_& core) {
    py::class_<BoundModel>(core, "Model")
        .def(py::init<const std::filesystem::path&, const bench::Setup&, std::optional<int>>(), py::arg("file"),
             py::arg("setup"), py::arg("gpu"))
        .def("inputs", &BoundModel::inputs)
        .def("run", &BoundModel::run, py::arg("inputs"));
}

}  // namespace beambench::python
