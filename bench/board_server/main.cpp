// beambench-vck190-server runs on the board's Arm core. It links only the C and C++ libraries, and loads XRT when
// it drives a real board.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>

#include "beambench/errors.hpp"
#include "boards/vck190/emulator/array.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/link.hpp"
#include "drivers/vck190/self_test.hpp"

namespace beambench::vck190 {
namespace {

struct Options {
    bool emulate = false;
    bool selfTest = false;
    std::string xclbin;
    std::vector<std::string> faults;
    std::string host = "127.0.0.1";
    std::uint16_t port = kLinkPort;
    std::string stimulus;
    std::string response;
};

void declare(CLI::App& app, Options& options) {
    app.add_option("--xclbin", options.xclbin,
                   "Load this design into the board. Its packet_ids_c.h must be in the same folder")
        ->type_name("FILE");
    app.add_flag("--emulate", options.emulate, "Serve the emulator instead of a board");
    app.add_option("--fault", options.faults,
                   "Give the emulator a fault, such as reorder or stuck_tile@12:3. May be repeated")
        ->type_name("FAULT")
        ->allow_extra_args(false);
    app.add_option("--host", options.host, "Listen on this address. Anybody who can reach it may use the board")
        ->type_name("ADDRESS")
        ->capture_default_str();
    app.add_option("--port", options.port, "Listen on this TCP port; 0 takes any free one")
        ->type_name("PORT")
        ->check(CLI::Range(0, UINT16_MAX).description(""))
        ->capture_default_str();
    app.add_flag("--self-test", options.selfTest, "Check every pipeline with known points, and exit");
    const std::string bringUp = "For the bring-up script";
    app.add_option("--stimulus", options.stimulus,
                   "Print the input for simulating one pipeline. FILE is its packet_ids_c.h")
        ->type_name("FILE")
        ->group(bringUp);
    app.add_option("--response", options.response, "Check the output of that simulation")
        ->type_name("FILE")
        ->group(bringUp);
    app.footer("Example:\n  beambench-vck190-server --xclbin ggttg.xclbin --host 0.0.0.0");
}

std::unique_ptr<Device> deviceFor(const Options& options) {
    if (options.emulate != options.xclbin.empty() || (!options.emulate && !options.faults.empty())) {
        throw InputError("give either --xclbin FILE, or --emulate and any faults; --help shows the usage");
    }
    if (options.emulate) {
        ArraySetup setup;
        std::ranges::transform(options.faults, std::back_inserter(setup.faults), Fault::parse);
        return std::make_unique<EmulatedArray>(setup);
    }
    return openBoard(options.xclbin, std::chrono::seconds(5));
}

void serve(const Options& options) {
    // The signals are blocked before any thread starts, so that only sigwait receives them.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::unique_ptr<Device> device = deviceFor(options);
    const std::string name = device->identity().text;
    const LinkServer server(*device, options.host, options.port);
    std::cout << name << " is served; use --backend aie --set aie.device=" << server.address() << '\n'
              << std::flush;
    int signal = 0;
    sigwait(&signals, &signal);
}

void run(const Options& options) {
    if (!options.stimulus.empty()) {
        writeStimulus(std::cout, idOfRow(readPacketIds(options.stimulus, 1, 1).front(), 0));
    } else if (!options.response.empty()) {
        std::ifstream response(options.response);
        if (!response) {
            throw InputError(options.response + ": cannot be read");
        }
        const double worst = checkResponse(response);
        std::cout << "the simulated pipeline passes; its worst error is " << worst << '\n';
    } else if (options.selfTest) {
        const std::unique_ptr<Device> device = deviceFor(options);
        const double worst = selfTest(*device);
        std::cout << device->identity().text << ": all 80 pipelines pass; the worst error is " << worst << '\n';
    } else {
        serve(options);
    }
}

void parseAndRun(int argc, char** argv) {
    CLI::App app("Serves a VCK190 to beambench over TCP, until Ctrl-C.", "beambench-vck190-server");
    Options options;
    declare(app, options);
    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
        std::cout << app.help();
        return;
    } catch (const CLI::ParseError& error) {
        throw InputError(std::string(error.what()) + "; --help shows the usage");
    }
    run(options);
}

}  // namespace
}  // namespace beambench::vck190

int main(int argc, char** argv) {
    try {
        beambench::vck190::parseAndRun(argc, argv);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return dynamic_cast<const beambench::InputError*>(&error) != nullptr ? 2 : 1;
    }
}
