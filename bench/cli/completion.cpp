// What may come next on a command line, for the shells' completion.

#include <algorithm>
#include <set>

#include "bench/cli/command_line.hpp"
#include "bench/support/resources.hpp"
#include "db/export/tables.hpp"

namespace beambench::cli {
namespace {

using Words = std::vector<std::string>;

/// If this gives nothing, the shell offers file names.
Words valuesOf(std::string_view command, std::string_view option) {
    if (option == "--backend" || option == "--require") {
        return {"auto", "reference", "cpu", "cuda", "aie"};
    }
    Words values;
    if (option == "--set") {
        for (const auto& [key, value] : bench::listSettings({})) {
            values.push_back(key + '=');
        }
    }
    return command == "export" && option == "--table" ? db::exportTableNames() : values;
}

Words candidatesAfter(const CLI::App& root, std::span<const std::string> words, bool isOption) {
    const CLI::App* command = &root;
    const auto subcommands = [&] { return command->get_subcommands({}); };
    for (const std::string& word : words) {
        const std::vector<const CLI::App*> all = subcommands();
        const auto found = std::ranges::find(all, word, &CLI::App::get_name);
        command = found != all.end() ? *found : command;
    }
    Words candidates;
    for (const CLI::App* owner : {command, &root}) {
        for (const CLI::Option* option : owner->get_options()) {
            for (const std::string& name : option->get_lnames()) {
                if (!words.empty() && words.back() == "--" + name && option->get_items_expected_min() > 0) {
                    return valuesOf(command->get_name(), words.back());
                }
                candidates.push_back("--" + name);
            }
        }
    }
    if (isOption) {
        return candidates;
    }
    candidates.clear();
    std::ranges::transform(subcommands(), std::back_inserter(candidates), &CLI::App::get_name);
    if (command->get_name() == "procedure") {
        for (const std::filesystem::path& file : bench::tomlFilesIn(bench::resourceFolder("procedures"))) {
            candidates.push_back(file.stem());
        }
    }
    return candidates;
}

}  // namespace

std::string CommandLine::complete(std::span<const std::string> words) const {
    const std::string last = words.empty() ? "" : words.back();
    const Words all =
        candidatesAfter(app_, words.first(words.size() - (words.empty() ? 0 : 1)), last.starts_with('-'));
    std::string text;
    for (const std::string& candidate : std::set(all.begin(), all.end())) {
        text += candidate.starts_with(last) ? candidate + '\n' : "";
    }
    return text;
}

}  // namespace beambench::cli
