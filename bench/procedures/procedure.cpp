#include "bench/procedures/procedure.hpp"

#include <fmt/format.h>

#include <sstream>

#include "bench/procedures/step_reader.hpp"
#include "bench/support/resources.hpp"
#include "db/io/text_decoder.hpp"
#include "db/io/text_rows.hpp"

namespace beambench::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSteps = 200;
constexpr std::size_t kMaxFiles = 64;

fs::path shipped(const std::string& name) {
    const std::vector<fs::path> files = tomlFilesIn(resourceFolder("procedures"));
    return *findNamed("file or procedure", name, files, [](const fs::path& file) { return file.stem().string(); });
}

fs::path locate(const std::string& name, const fs::path& beside) {
    std::error_code absent;
    return fs::is_regular_file(beside / name, absent) ? beside / name : shipped(name);
}

GivenSweeps parseSweeps(const std::vector<std::string>& typed) {
    GivenSweeps sweeps;
    for (const std::string& own : typed) {
        std::string key = db::lowerCase(keyOf(own));
        std::istringstream values(own.substr(std::min(key.size() + 1, own.size())));
        key = key.find('.') == std::string::npos ? fmt::format("by_hand.{}.value", key) : key;
        std::vector<std::string>& assignments = sweeps[key] = {};
        for (std::string value; std::getline(values, value, ',');) {
            Settings trial;
            applyAssignment(trial, assignments.emplace_back(fmt::format("{}={}", key, value)));
        }
        if (assignments.empty()) {
            throw InputError(fmt::format("--sweep {}: write section.key=A,B,C", own));
        }
    }
    return sweeps;
}

class ProcedureReader {
public:
    ProcedureReader(const Settings& settings, const GivenSweeps& sweeps, Procedure& procedure)
        : settings_(settings), sweeps_(sweeps), procedure_(procedure) {}

    // NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxFiles
    void read(const fs::path& file, SharedSettings shared) {
        const DataTable root = DataTable::open(file, kProcedureVersion);
        root.allow({"description", "include", "defaults", "set", "step", "teardown"});
        if (++files_ > kMaxFiles) {
            root.fail("include",
                      fmt::format("a procedure may have {} files at most: does one include itself?", kMaxFiles));
        }
        procedure_.description = files_ == 1 ? root.text("description") : procedure_.description;
        procedure_.text += db::decodeText(db::readText(file, SIZE_MAX));
        shared.include(root);
        for (const std::string& name : root.texts("include")) {
            fs::path included;
            try {
                included = locate(name, file.parent_path());
            } catch (const InputError& error) {
                root.fail("include", error.what());
            }
            read(included, shared);
        }
        readSteps(root, shared);
        if (std::ranges::none_of(procedure_.steps, &Step::takesRuns)) {
            for (const std::string& assignment : root.assignments("set")) {
                requireEffective(root, "set", assignment);
            }
        }
    }

private:
    void readSteps(const DataTable& root, const SharedSettings& shared) {
        for (const DataTable& table : root.tables("step")) {
            table.allow({"name", "description", "prompt", "measure", "histogram", "run", "defaults", "set",
                         "sweep", "by_hand", "bias", "fit", "plot", "limits", "store", "retries", "blocking",
                         "stop_on_fail"});
            const Step& step = procedure_.steps.emplace_back(readStep(table, shared, settings_, sweeps_));
            if (step.name.empty() || std::ranges::count(procedure_.steps, step.name, &Step::name) > 1 ||
                procedure_.steps.size() > kMaxSteps) {
                table.fail("name",
                           fmt::format("each step needs a name of its own, and there may be {} steps at most",
                                       kMaxSteps));
            }
        }
        for (const DataTable& table : root.tables("teardown")) {
            table.allow({"prompt", "set", "bias"});
            // What is set for all steps would move the stage, or raise a supply, again.
            SharedSettings harmless = shared;
            for (std::vector<std::string>* some : {&harmless.defaults, &harmless.set}) {
                std::erase_if(*some, [](const std::string& own) { return !own.starts_with("procedure."); });
            }
            const Step& step = procedure_.teardown.emplace_back(readStep(table, harmless, settings_, {}));
            if (step.bias == true || !step.sectionsChanged("bias").empty()) {
                table.fail("bias", "a teardown can only turn the bias off");
            }
            if (!step.sectionsChanged("stage").empty()) {
                table.fail("set", "a teardown cannot move the stage, since it also runs after an abort");
            }
        }
    }

    const Settings& settings_;
    const GivenSweeps& sweeps_;
    Procedure& procedure_;
    std::size_t files_ = 0;
};

}  // namespace

std::set<std::string> Procedure::sectionsChanged(std::string_view kind) const {
    std::set<std::string> names;
    for (const Step& step : steps) {
        names.merge(step.sectionsChanged(kind));
    }
    return names;
}

Procedure loadProcedure(const std::string& nameOrFile, const Settings& settings,
                        const std::vector<std::string>& sweeps) {
    const fs::path file = locate(nameOrFile, "");
    const GivenSweeps given = parseSweeps(sweeps);
    Procedure procedure{file.stem().string()};
    ProcedureReader(settings, given, procedure).read(file, {});
    if (!procedure.judgesChannels() && !procedure.hasScan()) {
        throw InputError(file.string() + ": has no [[step]] that measures anything");
    }
    for (const auto& [key, values] : given) {
        if (std::ranges::none_of(procedure.steps,
                                 [&key = key](const Step& step) { return step.sweeps(key + '='); })) {
            throw InputError(fmt::format("--sweep: no step of {} sweeps {}", procedure.name, key));
        }
        procedure.text += fmt::format("\n--sweep {}", fmt::join(values, " "));
    }
    return procedure;
}

}  // namespace beambench::bench
