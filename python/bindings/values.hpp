#pragma once

// The bench's plain values as Python's, and what every binding needs to call the bench.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>

#include "bench/api/bench.hpp"
#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/export/table_pieces.hpp"
#include "db/io/progress.hpp"

namespace beambench::python {

namespace py = pybind11;

/// Bytes that are not UTF-8 become the replacement character.
[[nodiscard]] py::str textOf(std::string_view text);
[[nodiscard]] py::list textsOf(std::span<const std::string> texts);
[[nodiscard]] py::object fromJson(const std::string& json);
/// The object that the command prints with --json.
[[nodiscard]] py::object dictOf(const bench::Report& report);
/// A list for each column, by its name.
[[nodiscard]] py::dict columnsOf(const bench::Table& table);
/// The table's name, an array for each column by its name, and the unit of each.
[[nodiscard]] py::tuple tupleOf(db::TablePiece piece);

[[nodiscard]] inline bench::Settings settingsOf(const bench::Setup& setup) {
    return bench::loadSettings(setup.settingsFile, setup.assignments);
}

/// Lets Python handle signals, so that Ctrl-C throws. It takes the GIL, and so does that only now and then.
void heedSignals();

/// Does the work while other Python threads run. Ctrl-C ends it whenever it reports progress.
template <class Work>
auto withoutGil(const Work& work) {
    const py::gil_scoped_release released;
    const db::ThreadProgress progress([](std::string_view task, double /*share*/) {
        if (!task.empty()) {
            heedSignals();
        }
    });
    return work();
}

/// The same for work on an object that only one thread may use at a time.
template <class Work>
auto withoutGil(std::mutex& ofObject, const Work& work) {
    return withoutGil([&] {
        const std::scoped_lock lock(ofObject);
        return work();
    });
}

// Each of these is defined in the file of its bindings.
void bindArrays(py::module_& core);
void bindBench(py::module_& core);
void bindRecordings(py::module_& core);
void bindRecords(py::module_& core);
void bindRuns(py::module_& core);
void offerPartsInPython();

}  // namespace beambench::python
