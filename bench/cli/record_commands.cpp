// `runs` and `mask`, which read and change the bench's records.

#include "beambench/errors.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/control/masks.hpp"
#include "bench/control/records.hpp"
#include "bench/procedures/report.hpp"
#include "bench/records/run_copies.hpp"
#include "bench/records/run_details.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::cli {
namespace {

struct RunRecordArguments {
    std::uint32_t run = 0;
    std::uint32_t other = 0;
    std::string text;
};

Report reportMasks(db::Database& database) {
    return Report().addTable("masks", bench::listMasks(database));
}

Report changeMasks(const std::vector<std::uint32_t>& channels, bool masked, const Options& options) {
    const std::vector<bench::Settings> crates = options.chosenCrates();
    if (crates.size() > 1) {
        throw InputError("the settings have several crates: say which with --crate");
    }
    db::Database database(options.database);
    bench::setMasks(crates.front(), channels, masked, database);
    return reportMasks(database);
}

}  // namespace

void CommandLine::addCatalogueCommands() {
    CLI::App* runs =
        group("runs", "List, compare and copy the past runs and procedures, comment on them, and sign them off");
    auto& own = keep<RunRecordArguments>();
    const auto list = [&own](db::Database& database) {
        return Report().addTable("runs", bench::listRuns(database, own.text));
    };
    add(runs, "list", "List the newest 1000 runs and procedures", onDatabase(list), "runs list --find laser")
        ->add_option("--find", own.text, "List only those with this text in a comment, name, date or number")
        ->type_name("TEXT");

    const auto show = [&own](db::Database& database) { return bench::showRun(own.run, database); };
    add(runs, "show", "Show a run's crates, calibrations, conditions, alarms and notes", onDatabase(show),
        "runs show 12")
        ->add_option("RUN", own.run, "The run's number")
        ->required();

    const auto compare = [&own](db::Database& database) {
        return bench::compareRuns(own.run, own.other, database);
    };
    CLI::App* diff =
        add(runs, "diff", "Show what differs between two runs", onDatabase(compare), "runs diff 11 12");
    diff->add_option("A", own.run, "The first run's number")->required();
    diff->add_option("B", own.other, "The second run's number")->required();

    const auto addComment = [&own](db::Database& database) {
        db::Catalogue(database).comment(own.run, bench::loginName(), own.text);
        return Report().add("run", own.run).add("comment", own.text);
    };
    CLI::App* comment =
        add(runs, "comment", "Add a comment to a run", onDatabase(addComment), "runs comment 12 'door was open'");
    comment->add_option("RUN", own.run, "The run's number")->required();
    comment->add_option("TEXT", own.text, "The comment")->required();

    const auto signOff = [&own](db::Database& database) {
        bench::signOffProcedure(database, own.run, own.text);
        return Report().add("run", own.run).add("signed_off_by", own.text);
    };
    CLI::App* sign = add(runs, "sign", "Sign off the result of a procedure", onDatabase(signOff),
                         "runs sign 12 'Ada Lovelace'");
    sign->add_option("RUN", own.run, "The procedure's number in `runs list`")->required();
    sign->add_option("NAME", own.text, "The name of the person who accepts the result")->required();
    addCopyCommands(runs);
}

void CommandLine::addCopyCommands(CLI::App* runs) {
    auto& folder = keep<std::string>();
    auto& chosen = keep<std::vector<std::string>>();
    const auto takeHome = [&folder, &chosen](db::Database& database) {
        return bench::copyRuns(chosen, folder, database);
    };
    CLI::App* copy = add(runs, "copy", "Copy the database and the files of runs to a folder, even during a run",
                         onDatabase(takeHome), "runs copy /media/disk/beamtime 7-12 15");
    copy->add_option("DIR", folder, "The folder to copy to. An earlier copy there is brought up to date")
        ->required()
        ->check([](const std::string& text) { return text.empty() ? "the folder's name is empty" : ""; });
    copy->add_option("RUN", chosen, "The runs whose files are copied, as numbers or ranges; all by default")
        ->delimiter(',');

    const auto verify = [&folder](const Options& options) {
        return bench::verifyRuns(folder.empty() ? std::filesystem::path(options.database)
                                                : std::filesystem::path(folder) / bench::kCopiedDatabase);
    };
    add(runs, "verify", "Check that every file that the database lists is there and unchanged", verify,
        "runs verify /media/disk/beamtime")
        ->add_option("DIR", folder,
                     "A folder that `runs copy` has filled; by default the bench's own files are checked");
}

void CommandLine::addMaskCommands() {
    CLI::App* mask = group("mask", "Choose channels that runs ignore when they look for pulses");
    auto& channels = keep<std::vector<std::uint32_t>>();
    const auto change = [&channels](bool masked) {
        return [&channels, masked](const Options& options) { return changeMasks(channels, masked, options); };
    };
    for (CLI::App* command :
         {add(mask, "add", "Ignore channels from the next run on", change(true), "mask add 30 --crate 2"),
          add(mask, "remove", "Use channels again from the next run on", change(false), "mask remove 30")}) {
        command->add_option("CHANNEL", channels, "The channels' numbers, counted from 0")
            ->delimiter(',')
            ->required();
        addCrateChoice(command);
    }
    add(mask, "list", "List the sensors that are masked", onDatabase(reportMasks), "mask list");
}

}  // namespace beambench::cli
