#pragma once

// The command, run as a script would run it.

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>

#include "support/runs.hpp"

namespace beambench::test {

using Arguments = std::vector<std::string>;

class Cli : public RunTest {
protected:
    struct Outcome {
        int status = -1;
        nlohmann::json json;
    };

    /// `shell` is a command for the shell that then becomes the program.
    pid_t start(const Arguments& arguments, const std::string& name = "out", const std::string& shell = "true") {
        // The user's own settings and data are no part of a test.
        const std::string home =
            fmt::format("export XDG_CONFIG_HOME='{0}' XDG_DATA_HOME='{0}' && ", (scratch() / "home").string());
        Arguments all{"sh", "-c", home + shell + " && exec \"$@\"", "sh", BEAMBENCH_PROGRAM};
        all.insert(all.end(), arguments.begin(), arguments.end());
        all.emplace_back("--json");
        if (std::ranges::count(all, "--db") == 0) {
            all.insert(all.end(), {"--db", scratch() / "bench.sqlite"});
        }
        std::vector<char*> argv;
        std::ranges::transform(all, std::back_inserter(argv), [](std::string& word) { return word.data(); });
        argv.push_back(nullptr);
        posix_spawn_file_actions_t actions{};
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, 1, (scratch() / name).c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                         0600);
        posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0);
        pid_t process = 0;
        if (posix_spawn(&process, "/bin/sh", &actions, nullptr, argv.data(), environ) != 0) {
            throw std::runtime_error("cannot start the program");
        }
        posix_spawn_file_actions_destroy(&actions);
        return process;
    }

    Outcome finish(pid_t process, const std::string& name = "out") {
        int status = 0;
        waitpid(process, &status, 0);
        return {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                nlohmann::json::parse(contentOf(scratch() / name), nullptr, false)};
    }

    Outcome call(const Arguments& arguments) { return finish(start(arguments)); }

    static Arguments withSettings(Arguments arguments, const std::vector<std::string>& settings = {}) {
        for (const std::string& setting : smallCrate(settings)) {
            arguments.insert(arguments.end(), {"--set", setting});
        }
        return arguments;
    }

    Arguments run(Arguments more, const std::vector<std::string>& settings = {}) {
        more.insert(more.begin(), {"run", "--out", scratch() / "runs"});
        return withSettings(more, settings);
    }

    /// With quick ramps.
    Arguments procedure(Arguments more, std::vector<std::string> settings = {}) {
        more.insert(more.begin(), {"procedure", "--out", scratch() / "reports"});
        return withSettings(more, quickRamps(std::move(settings)));
    }

    static std::vector<std::string> quickRamps(std::vector<std::string> settings) {
        settings.insert(settings.begin(), {"supply.volts_per_second=2000", "supply.step_volts=10",
                                           "supply.settle_seconds=0", "procedure.patience_seconds=60"});
        return settings;
    }

    /// The first number that a query of the bench's database gives.
    std::int64_t count(const char* query) {
        return db::Database(scratch() / "bench.sqlite").connection().queryInteger(query);
    }

    static std::string errorOf(const Outcome& outcome) {
        return outcome.json.is_object() ? outcome.json.value("error", "") : "";
    }

    [[nodiscard]] std::filesystem::path firstFile() const { return scratch() / "runs/run00001_00000.mid.lz4"; }

    bool awaitData() {
        return eventually([&] {
            return std::filesystem::exists(firstFile()) && std::filesystem::file_size(firstFile()) > 400000;
        });
    }
};

}  // namespace beambench::test
