// `log`, the logbook.

#include "bench/cli/command_line.hpp"
#include "bench/records/log_reports.hpp"

namespace beambench::cli {

void CommandLine::addLogCommands() {
    CLI::App* log = group("log", "Write into the logbook, search it, and export it");
    auto& note = keep<bench::Note>();
    CLI::App* write = add(log, "add", "Write an entry",
                          onDatabase([&note](db::Database& database) { return addNote(note, database); }),
                          "log add 'The lead sheet is in' --attach height.svg");
    write->add_option("TEXT", note.text, "What to write")->required();
    addOptional(write, "--run", note.run,
                "The run that the entry is about; by default the one that is being taken");
    write->add_option("--attach", note.pictures, "A picture in PNG, JPEG or SVG to keep with the entry")
        ->type_name("FILE")
        ->allow_extra_args(false);
    write->add_option("--author", note.author, "The author's name; your login name by default");

    auto& query = keep<db::LogQuery>();
    auto& last = keep<std::optional<std::uint64_t>>();
    const auto find = [&query, &last](db::Database& database) {
        return bench::listLog(query, last.value_or(100), database);
    };
    CLI::App* list = add(log, "list", "List entries, with the newest at the end", onDatabase(find),
                         "log list --find 'lead sheet' --since 2026-03-01");
    addCount(list, "--last", last, "List this many of the newest entries; 100 by default");
    const auto toPage = [&query](const Options& options) {
        db::Database database(options.database);
        return bench::exportLog(query, options.out, options.existing(), database);
    };
    CLI::App* page = add(log, "export", "Write entries and their pictures as one web page", toPage,
                         "log export --out night.html");
    addOutputFile(page);
    for (CLI::App* command : {list, page}) {
        command->add_option("--find", query.words, "Take only entries that have all of these words")
            ->type_name("WORDS");
        command->add_option("--kind", query.kind, "Take only entries of this kind")
            ->transform(oneOf("kind of entry", db::kLogKinds));
        addOptional(command, "--run", query.run, "Take only the entries of this run");
        command->add_option("--since", query.since, "Leave out what is older than this date or time, in UTC")
            ->type_name("TIME");
        command->add_option("--until", query.until, "Leave out what came at this date or time or later, in UTC")
            ->type_name("TIME");
    }
}

}  // namespace beambench::cli
