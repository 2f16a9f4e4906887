// The bench's database: the catalogue, the calibrations, the logbook, the readings and the regressions.

#include "bench/control/records.hpp"

#include "bench/calibration/stored_sets.hpp"
#include "bench/records/log_reports.hpp"
#include "bench/records/run_details.hpp"
#include "db/regression_log.hpp"
#include "db/sqlite/catalogue.hpp"
#include "python/bindings/values.hpp"

namespace beambench::python {
namespace {

/// It opens the database for each call, and so never holds it.
class Records {
public:
    /// A part's name, its value, and perhaps the value's error.
    using Constant = std::tuple<std::string, double, std::optional<double>>;

    explicit Records(bench::Setup setup) : setup_(std::move(setup)) {}

    [[nodiscard]] py::dict runs(const std::string& wanted) const {
        return columnsOf(with([&](db::Database& database) { return bench::listRuns(database, wanted); }));
    }

    [[nodiscard]] py::object runDetails(std::uint32_t run) const {
        return dictOf(with([&](db::Database& database) { return bench::showRun(run, database); }));
    }

    void comment(std::uint32_t run, const std::string& text) const {
        with([&](db::Database& database) { db::Catalogue(database).comment(run, bench::loginName(), text); });
    }

    [[nodiscard]] py::dict calibrations(const std::string& kind) const {
        return columnsOf(with([&](db::Database& database) { return bench::listSets(database, spelled(kind)); }));
    }

    [[nodiscard]] py::dict constants(const std::vector<std::int64_t>& sets, const std::string& kind,
                                     const std::string& time) const {
        return columnsOf(with([&](db::Database& database) {
            return bench::tableOfConstants(
                bench::chosenSets({sets, spelled(kind), time}, settingsOf(setup_).calib, database));
        }));
    }

    [[nodiscard]] py::dict history(const std::string& kind, const std::string& part) const {
        return columnsOf(
            with([&](db::Database& database) { return bench::historyOf(database, spelled(kind), part); }));
    }

    [[nodiscard]] std::int64_t addCalibration(const std::string& kind, const std::vector<Constant>& given,
                                              bool emulated, const std::array<std::string, 4>& provenance) const {
        std::vector<db::Constant> all;
        all.reserve(given.size());
        for (const auto& [part, value, error] : given) {
            all.push_back({part, value, error});
        }
        return with([&](db::Database& database) {
            return bench::addSet(kind, all, emulated, {provenance[0], provenance[1], provenance[2], provenance[3]},
                                 settingsOf(setup_), database);
        });
    }

    [[nodiscard]] py::dict log(const std::string& words, const std::string& kind, std::optional<std::int64_t> run,
                               const std::string& since, const std::string& until) const {
        return columnsOf(with([&](db::Database& database) {
            const std::string known =
                kind.empty() ? ""
                             : *findNamed("kind of entry", kind,
                                          std::vector<std::string>(db::kLogKinds.begin(), db::kLogKinds.end()));
            return bench::newestOfLog({words, known, run, since, until}, SIZE_MAX, database).first;
        }));
    }

    /// `drawn` has the name and the bytes of each picture that is in no file.
    [[nodiscard]] std::int64_t addToLog(const std::string& text, const std::string& author,
                                        std::optional<std::uint32_t> run,
                                        const std::vector<std::filesystem::path>& files,
                                        const std::vector<std::pair<std::string, std::string>>& drawn) const {
        return with([&](db::Database& database) {
            bench::Note note{text, author, run, {files.begin(), files.end()}};
            for (const auto& [name, content] : drawn) {
                note.drawn.push_back(db::pictureFrom(name, content));
            }
            return std::get<std::int64_t>(addNote(note, database).at("entry"));
        });
    }

    [[nodiscard]] py::dict readings(const std::string& since) const {
        return columnsOf(with([&](db::Database& database) { return bench::readingsSince(database, since); }));
    }

    [[nodiscard]] py::dict regressions(const std::string& scenario) const {
        return columnsOf(with([&](db::Database& database) { return bench::listRegressions(database, scenario); }));
    }

private:
    static std::string spelled(const std::string& kind) {
        return kind.empty() ? "" : std::string(db::kindNamed(kind).name);
    }

    template <class Work>
    std::invoke_result_t<Work, db::Database&> with(const Work& work) const {
        return withoutGil([&] {
            db::Database database(setup_.database);
            return work(database);
        });
    }

    bench::Setup setup_;
};

}  // namespace

void bindRecords(py::module_& core) {
    py::class_<Records>(core, "Records")
        .def(py::init<bench::Setup>(), py::arg("setup"))
        .def("runs", &Records::runs, py::arg("wanted"))
        .def("run_details", &Records::runDetails, py::arg("run"))
        .def("comment", &Records::comment, py::arg("run"), py::arg("text"))
        .def("calibrations", &Records::calibrations, py::arg("kind"))
        .def("constants", &Records::constants, py::arg("sets"), py::arg("kind"), py::arg("time"))
        .def("history", &Records::history, py::arg("kind"), py::arg("part"))
        .def("add_calibration", &Records::addCalibration, py::arg("kind"), py::arg("constants"),
             py::arg("emulated"), py::arg("provenance"))
        .def("log", &Records::log, py::arg("words"), py::arg("kind"), py::arg("run"), py::arg("since"),
             py::arg("until"))
        .def("add_to_log", &Records::addToLog, py::arg("text"), py::arg("author"), py::arg("run"),
             py::arg("files"), py::arg("drawn"))
        .def("readings", &Records::readings, py::arg("since"))
        .def("regressions", &Records::regressions, py::arg("scenario"));
}

}  // namespace beambench::python
