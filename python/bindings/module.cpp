// The module beambench._core. Users call the package's Python code, which checks and converts their arguments.

#include "beambench/version.hpp"
#include "bench/cli/program.hpp"
#include "bench/remote/permissions.hpp"
#include "bench/support/c_strings.hpp"
#include "bench/support/log.hpp"
#include "bench/support/user_files.hpp"
#include "python/bindings/engines.hpp"

namespace beambench::python {
namespace {

void raiseAs(const char* type, const std::exception& error) {
    PyErr_SetObject(py::module_::import("beambench.errors").attr(type).ptr(), textOf(error.what()).ptr());
}

void translateError(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const BackendUnavailable& error) {
        raiseAs("BackendUnavailable", error);
    } catch (const InputError& error) {
        raiseAs("InputError", error);
    } catch (const DeviceError& error) {
        raiseAs("DeviceError", error);
    } catch (const py::builtin_exception&) {
        throw;
    } catch (const std::runtime_error& error) {
        raiseAs("Error", error);
    }
}

bench::Setup makeSetup(const std::optional<std::filesystem::path>& settingsFile,
                       std::vector<std::string> assignments, const std::string& backend,
                       const std::optional<std::filesystem::path>& database) {
    bench::Setup setup{.settingsFile = bench::settingsFileFor(settingsFile.value_or("")),
                       .assignments = std::move(assignments),
                       .backend = parseBackend(backend),
                       .database = database.value_or("")};
    std::ignore = settingsOf(setup);
    return setup;
}

/// The same settings, without the need for their file.
bench::Setup frozenCopyOf(bench::Setup setup) {
    setup.assignments = bench::assignmentsOf(listSettings(settingsOf(setup)));
    setup.settingsFile.clear();
    return setup;
}

/// Throws InputError for a change of the settings that a server would refuse its clients.
void requireOpenToClients(const bench::Setup& server, const std::vector<std::string>& assignments) {
    std::ignore = bench::net::Permissions(server).admit(bench::RunRequest{.setup = {.assignments = assignments}});
    bench::Setup joined = server;
    joined.assignments.insert(joined.assignments.end(), assignments.begin(), assignments.end());
    for (const db::SettingChange& change :
         db::changesBetween(listSettings(settingsOf(server)), listSettings(settingsOf(joined)))) {
        // A server drops these without a word.
        if (change.key.starts_with("network.")) {
            throw InputError(fmt::format("a remote client cannot change {}", change.key));
        }
    }
}

int runCommandLine(std::vector<std::string> words) {
    const py::gil_scoped_release released;
    bench::logOnlyWarnings(false);
    return cli::runCommand(static_cast<int>(words.size()), bench::pointersTo(words).data());
}

void bindAll(py::module_& core) {
    core.attr("version") = kVersion;
    py::register_local_exception_translator(translateError);
    py::class_<bench::Setup>(core, "Setup")
        .def(py::init(&makeSetup), py::arg("settings_file"), py::arg("assignments"), py::arg("backend"),
             py::arg("database"))
        .def_readonly("assignments", &bench::Setup::assignments)
        .def("frozen", frozenCopyOf)
        .def("require_open_to_clients", requireOpenToClients, py::arg("assignments"))
        .def("values",
             [](const bench::Setup& own) { return fromJson(db::toJson(listSettings(settingsOf(own)))); });
    core.def("log_only_warnings", bench::logOnlyWarnings, py::arg("only"));
    core.def("run_command", runCommandLine, py::arg("words"));
    bindArrays(core);
    bindRecordings(core);
    bindRuns(core);
    bindIslands(core);
    bindAmplitudes(core);
    bindInference(core);
    bindVertices(core);
    bindRecords(core);
    bindBench(core);
    offerPartsInPython();
    bench::logOnlyWarnings();
}

}  // namespace
}  // namespace beambench::python

// NOLINTNEXTLINE(*): pybind11's own code
PYBIND11_MODULE(_core, core) {
    beambench::python::bindAll(core);
}
