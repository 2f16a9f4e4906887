#include <algorithm>

#include "bench/calibration/stored_sets.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/control/records.hpp"
#include "bench/control/set_differences.hpp"
#include "db/calibration_file.hpp"

namespace beambench::cli {
namespace {

struct Withdrawal {
    std::int64_t set = 0;
    std::string reason;
    std::string author;
};

CLI::Validator aKindOfCalibration() {
    std::vector<std::string> kinds;
    std::ranges::transform(db::kCalibrationKinds, std::back_inserter(kinds),
                           [](const db::CalibrationKind& kind) { return std::string(kind.name); });
    return oneOf("kind of calibration", kinds);
}

std::vector<db::CalibrationSet> setsFor(const bench::SetChoice& choice, const Options& options) {
    db::Database database(options.database);
    return chosenSets(choice, options.settings().calib, database);
}

}  // namespace

void CommandLine::addCalibrationCommands() {
    CLI::App* calib =
        group("calib", "Show, compare, export, import and withdraw calibration constants, and make energy scales");
    auto& choice = keep<bench::SetChoice>();
    const auto listSets = [&choice](db::Database& database) {
        return Report().addTable("sets", bench::listSets(database, choice.kind));
    };
    CLI::App* list =
        add(calib, "list", "List the stored sets of constants", onDatabase(listSets), "calib list --kind gain");
    CLI::App* show = add(
        calib, "show", "Show the constants of some sets, or the constants that runs use now",
        [&choice](const Options& options) {
            return Report().addTable("constants", bench::tableOfConstants(setsFor(choice, options)));
        },
        "calib show --kind gain");
    const auto write = [&choice](const Options& options) {
        const std::vector<db::CalibrationSet> sets = setsFor(choice, options);
        db::writeCalibrations(options.out, options.existing(), sets);
        return Report().add("file", options.out).add("sets", sets.size());
    };
    CLI::App* out = add(calib, "export", "Write the constants of some sets, or those that runs use now, as CSV",
                        write, "calib export --out constants.csv");
    addOutputFile(out);
    for (CLI::App* command : {list, show, out}) {
        command->add_option("--kind", choice.kind, "Take only this kind of constant")
            ->transform(aKindOfCalibration());
    }
    for (CLI::App* command : {show, out}) {
        command->add_option("SET", choice.sets, "The sets' numbers in `calib list`");
        command->add_option("--at", choice.time, "Take the constants that runs used at this date or time, in UTC")
            ->type_name("TIME");
        addShorthand(command, "--tag", "calib.tag");
    }

    const auto compare = [&choice](db::Database& database) {
        return bench::reportSetDifferences(database, choice.sets.at(0), choice.sets.at(1));
    };
    add(calib, "diff", "Compare two sets of constants", onDatabase(compare), "calib diff 7 18")
        ->add_option("SET", choice.sets, "The two sets' numbers in `calib list`")
        ->required()
        ->expected(2);

    auto& part = keep<std::string>();
    const auto follow = [&choice, &part](db::Database& database) {
        return Report().addTable("history", bench::historyOf(database, choice.kind, part));
    };
    CLI::App* history = add(calib, "history", "Show how one constant of one sensor or input has changed",
                            onDatabase(follow), "calib history pedestal wfd5-101:0");
    history->add_option("KIND", choice.kind, "The kind of constant, such as gain")
        ->required()
        ->transform(aKindOfCalibration());
    history->add_option("PART", part, "The sensor or input, as `calib show` names it")->required();

    auto& request = keep<bench::SetImport>();
    const auto store = [&request](const Options& options) {
        const bench::Settings settings = options.settings();
        db::Database database(options.database);
        return Report().add("file", request.file).add("sets", importSets(request, settings, database));
    };
    CLI::App* in = add(calib, "import", "Store the constants of a CSV file as new sets", store,
                       "calib import gains.csv --comment 'from the test beam'");
    in->add_option("FILE", request.file, "A CSV file with the columns kind, part and value")->required();
    addEmulated(in, request.emulated);
    addProvenance(in, request.provenance);
    addEnergyScaleCommand(calib);

    auto& change = keep<Withdrawal>();
    const auto mark = [&change](bool withdrawn) {
        return onDatabase([&change, withdrawn](db::Database& database) {
            const std::string author = change.author.empty() ? bench::loginName() : change.author;
            db::Calibrations(database).setWithdrawn(change.set, withdrawn, author, change.reason);
            return Report().add("set", change.set).add("withdrawn", withdrawn).add("author", author);
        });
    };
    for (CLI::App* command :
         {add(calib, "withdraw", "Take a set out of use, so that the one before it holds again", mark(true),
              "calib withdraw 18 --why 'the laser was drifting'"),
          add(calib, "restore", "Put a set that was withdrawn back into use", mark(false),
              "calib restore 18 --why 'it was sound after all'")}) {
        command->add_option("SET", change.set, "The set's number in `calib list`")->required();
        command->add_option("--why", change.reason, "The reason, which goes into the logbook")
            ->type_name("TEXT")
            ->required();
        command->add_option("--author", change.author, "The author's name to store; your login name by default");
    }
}

}  // namespace beambench::cli
