#include "bench/support/python.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/support/c_strings.hpp"
#include "drivers/module.hpp"

namespace beambench::bench {
namespace {

/// The words that run Python code. The package that came with this program serves if the user has installed none,
/// and nothing is imported from the present folder.
std::vector<std::string> pythonRunning(std::string_view code) {
    const std::filesystem::path prefix = OwnFile::find().prefix();
    std::error_code absent;
    const bool isBuildFolder = std::filesystem::exists(prefix / "site", absent);
    return {"python3", "-c",
            fmt::format("import sys; sys.path = [p for p in sys.path if p] + [sys.argv.pop(1)]; {}", code),
            prefix / (isBuildFolder ? "site" : "lib/python3/dist-packages")};
}

bool succeedsSilently(std::vector<std::string> words) {
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    const int error =
        posix_spawnp(&process, words.front().c_str(), &actions, nullptr, pointersTo(words).data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 1;
    return error == 0 && waitpid(process, &status, 0) == process && status == 0;
}

}  // namespace

NeedsPython::NeedsPython(const PythonNeed& own)
    : InputError(
          fmt::format("{} needs the Python packages beambench and {}, and python3 does not find both. Install "
                      "them with `python3 -m pip install '.{}'` in beambench's source folder",
                      own.work, own.module, own.extra)),
      need(own) {}

void continueInPython(const PythonNeed& need, std::span<const std::string> arguments) {
    if (!succeedsSilently(pythonRunning(fmt::format("import beambench.__main__, {}", need.module)))) {
        return;
    }
    std::vector<std::string> words = pythonRunning("from beambench.__main__ import main; main()");
    words.insert(words.end(), arguments.begin(), arguments.end());
    execvp(words.front().c_str(), pointersTo(words).data());
}

}  // namespace beambench::bench
