// Lets the bench call the operations that are written in Python.

#include "bench/report/python_parts.hpp"
#include "python/bindings/values.hpp"

namespace beambench::python {
namespace {

class UprootFile final : public bench::RootFile {
public:
    explicit UprootFile(py::object writer) : writer_(std::move(writer)) {}
    UprootFile(const UprootFile&) = delete;
    UprootFile& operator=(const UprootFile&) = delete;
    ~UprootFile() override {
        const PyGILState_STATE before = PyGILState_Ensure();
        Py_DECREF(writer_.release().ptr());
        PyGILState_Release(before);
    }

    void extend(db::TablePiece piece) override {
        const py::gil_scoped_acquire held;
        writer_.attr("extend")(*tupleOf(std::move(piece)));
    }
    void add(const bench::Histogram& histogram) override {
        const py::gil_scoped_acquire held;
        writer_.attr("add")(bench::Histogram(histogram));
    }
    void addText(const std::string& name, const std::string& text) override {
        const py::gil_scoped_acquire held;
        writer_.attr("add_text")(name, textOf(text));
    }
    void close() override {
        const py::gil_scoped_acquire held;
        writer_.attr("close")();
    }

private:
    py::object writer_;
};

std::unique_ptr<bench::RootFile> createRootFile(const std::filesystem::path& path) {
    const py::gil_scoped_acquire held;
    if (py::module_::import("importlib.util").attr("find_spec")(bench::kRootWriter.module).is_none()) {
        throw bench::NeedsPython(bench::kRootWriter);
    }
    return std::make_unique<UprootFile>(py::module_::import("beambench._root").attr("RootWriter")(path));
}

bench::Report measureSpeedInPython(double seconds, Backend backend) {
    using Measured = std::tuple<std::string, std::string, double, double>;
    const py::gil_scoped_acquire held;
    const py::object all = py::module_::import("beambench._speed").attr("measure")(seconds, backendName(backend));
    bench::Report::Rows rows;
    for (const auto& [name, used, rate, limit] : all.cast<std::vector<Measured>>()) {
        rows.emplace_back().add("case", name).add("backend", used).add("items_per_s", rate);
        rows.back().add("limit_items_per_s", limit).add("share_of_limit", rate / limit);
    }
    return bench::Report()
        .add("limit", "the same engine on the same arrays, called from C++")
        .addRows("cases", rows);
}

}  // namespace

void offerPartsInPython() {
    bench::offerPythonParts({createRootFile, measureSpeedInPython});
}

}  // namespace beambench::python
