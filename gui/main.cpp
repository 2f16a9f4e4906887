#include <CLI/CLI.hpp>

#include <QApplication>
#include <QIcon>
#include <QSettings>
#include <QTimer>

#include "beambench/errors.hpp"
#include "beambench/version.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/web_server.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/support/user_files.hpp"
#include "db/io/file.hpp"
#include "gui/screenshots.hpp"
#include "gui/speed.hpp"
#include "gui/theme.hpp"

namespace beambench::gui {
namespace {

constexpr int kBadInput = 2;
constexpr double kDemonstrationSeconds = 30;

std::unique_ptr<bench::Bench> attachTo(const bench::RunRequest& request, const std::string& address,
                                       const std::string& keys) {
    bench::Settings::Network network =
        bench::loadSettings(request.setup.settingsFile, request.setup.assignments).network;
    network.address = address.empty() ? network.address : address;
    network.keys = keys.empty() ? network.keys : keys;
    return bench::attachToBench(network);
}

/// Bad settings only give a warning here, so that the window still opens and can show the error.
std::unique_ptr<bench::WebServer> serveWeb(const bench::Bench& bench, const bench::RunRequest& request) {
    try {
        const std::string address =
            bench::loadSettings(request.setup.settingsFile, request.setup.assignments).network.http;
        return address.empty() ? nullptr : std::make_unique<bench::WebServer>(bench, address);
    } catch (const InputError& error) {
        bench::logWarning(error.what());
        return nullptr;
    }
}

int run(int argc, char** argv) {
    bench::RunRequest request;
    std::string settingsFile;
    std::string backend = "auto";
    std::string out;
    std::string recording;
    std::string database;
    std::string screenshots;
    std::string attach;
    std::string keys;
    double speedSeconds = 0;
    bool start = false;
    CLI::App app("The bench's window", "beambench-gui");
    app.set_version_flag("--version", kVersion);
    app.footer("Example:\n  beambench-gui --start --settings crate.toml\n  beambench-gui wave0.dat");
    app.add_option("FILE", recording, "A run or a recording to step through, or a set-up");
    app.add_option("--settings", settingsFile,
                   "A TOML settings file, read before each run; by default ~/.config/beambench/settings.toml, if "
                   "it exists")
        ->type_name("FILE");
    app.add_option("--set", request.setup.assignments, "Change one setting")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    app.add_option("--backend", backend, "Where to process the data: auto, reference, cpu or cuda")
        ->type_name("NAME");
    app.add_option("--out", out, "The folder for run files; ~/.local/share/beambench/runs by default")
        ->type_name("DIR");
    app.add_option("--db", database, "The bench's database")->type_name("FILE");
    app.add_flag("--start", start, "Start a run at once");
    app.add_option("--screenshot", screenshots,
                   "Run for half a minute, save every view in this folder as PNG, and exit")
        ->type_name("DIR");
    app.add_option("--speed", speedSeconds,
                   "Run for this many seconds, print how well the window keeps up, and exit")
        ->type_name("SECONDS")
        ->check(CLI::Range(10.0, 1e6))
        ->excludes("--screenshot");
    app.add_option("--attach", attach, "Show a bench in another process; by default at network.address")
        ->type_name("HOST:PORT")
        ->expected(0, 1)
        ->excludes("--screenshot", "--speed", "--start");
    app.add_option("--keys", keys, "A folder with the attached bench's control.key or watch.key")
        ->type_name("DIR")
        ->needs("--attach");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : kBadInput;
    }
    request.setup.settingsFile = bench::settingsFileFor(settingsFile);
    request.setup.backend = parseBackend(backend);
    request.setup.database = database;
    const bool demonstration = !screenshots.empty() || speedSeconds > 0;
    // Qt would abort, with a message about its plugins.
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        if (!demonstration) {
            throw InputError("there is no display; `beambench run` needs none");
        }
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    // A demonstration touches no real device, and leaves no run behind unless it is told where.
    std::optional<db::TemporaryFolder> scratch;
    if (demonstration) {
        request.setup.assignments.insert(
            request.setup.assignments.end(),
            {"crate.amc13=", "experiment.amc13=[]", "experiment.front_ends=[]",
             "supply.address=", "pulser.address=", "slow.thermometer=", "slow.further_instruments=off",
             "aie.device=emulator", "digitizer.address="});
        const std::filesystem::path& folder = scratch.emplace().path();
        out = out.empty() ? folder.string() : out;
        request.setup.database = app.count("--db") > 0 ? request.setup.database : folder / "bench.sqlite";
    }
    request.setup.out = bench::runFolderFor(out);
    if (speedSeconds > 0) {
        std::ranges::copy(histogramsToTime(), std::back_inserter(request.setup.assignments));
    }

    int qtArgc = 1;
    const QApplication application(qtArgc, argv);
    installStyle();
    QApplication::setDesktopFileName("beambench");
    QApplication::setWindowIcon(QIcon::fromTheme("beambench"));
    bench::catchInterrupts();
    QTimer interruptWatch;
    QObject::connect(&interruptWatch, &QTimer::timeout, [] {
        if (bench::interrupted()) {
            QApplication::exit();
        }
    });
    interruptWatch.start(100);

    const auto bench =
        app.count("--attach") > 0 ? attachTo(request, attach, keys) : bench::makeLocalBench(bench::LiveFills::On);
    const auto web = app.count("--attach") > 0 || demonstration ? nullptr : serveWeb(*bench, request);
    if (start) {
        bench->send(request);
    }
    QSettings memory("beambench", "window");
    MainWindow window(*bench, request, demonstration ? nullptr : &memory);
    window.show();
    if (!recording.empty()) {
        window.openFile(text(recording));
    }
    if (!screenshots.empty()) {
        saveScreenshots(window, *bench, screenshots, kDemonstrationSeconds);
        return 0;
    }
    if (speedSeconds > 0) {
        return reportSpeed(window, *bench, request, speedSeconds);
    }
    return QApplication::exec();
}

}  // namespace
}  // namespace beambench::gui

int main(int argc, char** argv) {
    try {
        return beambench::gui::run(argc, argv);
    } catch (const beambench::InputError& error) {
        beambench::bench::logError(error.what());
        return beambench::gui::kBadInput;
    } catch (const std::exception& error) {
        beambench::bench::logError(error.what());
        return 1;
    }
}
