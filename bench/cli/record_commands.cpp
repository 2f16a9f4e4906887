// `runs` and `mask`, which read and change the bench's records.

#include "beambench/errors.hpp"
#include "bench/cli/command_line.hpp"
#include "bench/control/masks.hpp"
#include "bench/control/records.hpp"
#include "bench/procedures/report.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::cli {
namespace {

struct RunRecordArguments {
    std::uint32_t run = 0;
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
    CLI::App* runs = group("runs", "List the past runs and procedures, comment on them, and sign them off");
    auto& own = keep<RunRecordArguments>();
    const auto list = [&own](db::Database& database) {
        return Report().addTable("runs", bench::listRuns(database, own.text));
    };
    add(runs, "list", "List the newest 1000 runs and procedures", onDatabase(list), "runs list --find laser")
        ->add_option("--find", own.text, "List only those with this text in a comment, name, date or number")
        ->type_name("TEXT");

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
