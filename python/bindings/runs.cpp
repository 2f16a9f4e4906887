// Stored runs: their tables, their histograms and their exports.

#include "bench/analysis/run_export.hpp"
#include "bench/analysis/run_histograms.hpp"
#include "bench/report/histogram_report.hpp"
#include "db/sqlite/catalogue.hpp"
#include "python/bindings/arrays.hpp"

namespace beambench::python {
namespace {

using Path = std::filesystem::path;

db::Existing existingFor(bool force) {
    return force ? db::Existing::Replace : db::Existing::Keep;
}

class TableStream {
public:
    TableStream(const Path& run, const std::string& table, const std::string& bankSet, std::size_t rows,
                const bench::Setup& setup) {
        withoutGil([&] {
            run_ = std::make_unique<bench::RunToExport>(
                bench::ExportRequest{.run = run, .table = table, .bankSet = bankSet}, settingsOf(setup),
                setup.database);
            pieces_ = std::make_unique<db::TablePieces>(run_->reader, std::vector{table}, run_->rework, rows);
        });
    }

    py::object next() {
        std::optional<db::TablePiece> piece = withoutGil(mutex_, [&] { return pieces_->next(heedSignals); });
        return piece ? py::object(tupleOf(std::move(*piece))) : py::none();
    }

    py::str cut() {
        return textOf(withoutGil(mutex_, [&] { return run_->reader.cut(); }));
    }

private:
    std::mutex mutex_;
    std::unique_ptr<bench::RunToExport> run_;
    std::unique_ptr<db::TablePieces> pieces_;
};

py::object headerOf(const Path& run) {
    const std::optional<db::RunHeader> header = withoutGil([&] { return db::RunReader(run).header(); });
    if (!header) {
        return py::none();
    }
    const db::CrateEntry first = db::cratesOf(*header).front();
    return py::dict(py::arg("run") = header->run, py::arg("started_unix_ns") = header->startedUnixNs,
                    py::arg("source") = textOf(header->source), py::arg("origin") = textOf(header->origin),
                    py::arg("emulated") = header->emulated, py::arg("backend") = textOf(header->backend),
                    py::arg("crates") = db::cratesOf(*header).size(), py::arg("channels") = first.map.size(),
                    py::arg("samples") = header->samples, py::arg("sample_ns") = header->sampleNs,
                    py::arg("unit") = textOf(header->scale.unitName()),
                    py::arg("settings") = fromJson(db::toJson(header->settings)));
}

/// `definition` has the settings of one section [histogram.NAME], or is empty for the runs' own histograms.
py::tuple histogramsOf(const std::vector<Path>& runs, const std::vector<std::string>& definition, bool together,
                       const bench::Setup& setup) {
    bench::Report judged;
    bench::FilledHistograms filled = withoutGil([&] {
        bench::HistogramRequest request{.choice = {{runs.begin(), runs.end()}, together}};
        for (const auto& [name, own] :
             bench::loadSettings({}, definition).sections.named<bench::HistogramSettings>()) {
            request.definition = own;
        }
        bench::FilledHistograms own = fillHistograms(request, settingsOf(setup), setup.database);
        judgeFits(own.histograms, judged);
        return own;
    });
    return py::make_tuple(std::move(filled.histograms), textOf(filled.counted.source()),
                          textsOf(judged.reasons()) + textsOf(filled.counted.flaws));
}

py::object exportTo(const Path& run, const Path& out, const std::string& table, bool force,
                    const bench::Setup& setup) {
    return dictOf(withoutGil([&] {
        return bench::exportRun({.run = run, .out = out, .existing = existingFor(force), .table = table},
                                settingsOf(setup), setup.database, heedSignals);
    }));
}

bench::Report reportOf(const bench::Histogram& histogram) {
    bench::Report report;
    describeHistogram(histogram, report);
    return report;
}

void bindHistogram(py::module_& core) {
    py::class_<bench::Histogram>(core, "Histogram")
        .def("counts", [](const bench::Histogram& own) { return arrayOf(own.counts); })
        .def("describe",
             [](const bench::Histogram& own) {
                 bench::Report report = reportOf(own);
                 report.erase("counts");
                 return dictOf(report);
             })
        .def("expected",
             [](const bench::Histogram& own) { return arrayOf(own.fit.value_or(bench::HistogramFit{}).expected); })
        .def("text", [](const bench::Histogram& own) { return textOf(pictureOf(own)); })
        .def(
            "svg", [](const bench::Histogram& own, bool log) { return textOf(db::toSvg(plotOf(own, log))); },
            py::arg("log"))
        .def(
            "save",
            [](const bench::Histogram& own, const Path& path, const std::string& source, bool log, bool force) {
                withoutGil([&] {
                    const bench::HistogramFile file{path, existingFor(force), log};
                    requireWritable(file);
                    writeHistograms(file, {&own, 1}, source, reportOf(own).toJson());
                });
            },
            py::arg("path"), py::arg("source"), py::arg("log"), py::arg("force"));
}

}  // namespace

void bindRuns(py::module_& core) {
    bindHistogram(core);
    core.def(
        "find_run",
        [](std::uint32_t number, const bench::Setup& setup) {
            return withoutGil([&] { return db::findRunFile(std::to_string(number), setup.database); });
        },
        py::arg("number"), py::arg("setup"));
    core.def("run_header", headerOf, py::arg("run"));
    core.def("usual_tables", db::exportTableNames);
    core.def("fill_histograms", histogramsOf, py::arg("runs"), py::arg("definition"), py::arg("together"),
             py::arg("setup"));
    core.def("export_run", exportTo, py::arg("run"), py::arg("out"), py::arg("table"), py::arg("force"),
             py::arg("setup"));
    py::class_<TableStream>(core, "TableStream")
        .def(py::init<const Path&, const std::string&, const std::string&, std::size_t, const bench::Setup&>(),
             py::arg("run"), py::arg("table"), py::arg("bank_set"), py::arg("rows"), py::arg("setup"))
        .def("next", &TableStream::next)
        .def("cut", &TableStream::cut);
}

}  // namespace beambench::python
