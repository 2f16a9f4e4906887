// beambench-vck190-server: what runs on the board's Arm core. It needs only the C and C++ libraries, and XRT for a
// board.

#include <getopt.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "beambench/errors.hpp"
#include "boards/vck190/emulator/array.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/link.hpp"
#include "drivers/vck190/self_test.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::vck190 {
namespace {

constexpr std::string_view kUsage = R"(Serves a VCK190 to beambench over TCP, until Ctrl-C.

  --xclbin FILE     the design for the board, with its packet_ids_c.h beside it
  --emulate         the emulator in place of a board
  --fault FAULT     for the emulator, such as reorder or stuck_tile@12:3; may be repeated
  --host ADDRESS    127.0.0.1 by default. Whoever can reach it may use the board
  --port PORT       5190 by default; 0 for any
  --self-test       check every pipeline with known points, and end

For the bring-up:
  --stimulus FILE   print the input of one simulated pipeline, whose packet_ids_c.h this is
  --response FILE   check that pipeline's output

Example:
  beambench-vck190-server --xclbin ggttg.xclbin --host 0.0.0.0
)";

struct Options {
    bool help = false;
    bool emulate = false;
    bool selfTest = false;
    std::string xclbin;
    std::vector<Fault> faults;
    std::string host = "127.0.0.1";
    std::uint16_t port = kLinkPort;
    std::string stimulus;
    std::string response;
};

Options parse(int argc, char** argv) {
    constexpr std::array<option, 10> kOptions{{{"help", no_argument, nullptr, 'h'},
                                               {"emulate", no_argument, nullptr, 'e'},
                                               {"self-test", no_argument, nullptr, 't'},
                                               {"xclbin", required_argument, nullptr, 'x'},
                                               {"fault", required_argument, nullptr, 'f'},
                                               {"host", required_argument, nullptr, 'a'},
                                               {"port", required_argument, nullptr, 'p'},
                                               {"stimulus", required_argument, nullptr, 's'},
                                               {"response", required_argument, nullptr, 'r'},
                                               {}}};
    Options options;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has begun
    for (int letter = 0; (letter = getopt_long(argc, argv, "h", kOptions.data(), nullptr)) != -1;) {
        const std::string value = optarg != nullptr ? optarg : "";
        switch (letter) {
            case 'h':
                options.help = true;
                break;
            case 'e':
                options.emulate = true;
                break;
            case 't':
                options.selfTest = true;
                break;
            case 'x':
                options.xclbin = value;
                break;
            case 'f':
                options.faults.push_back(Fault::parse(value));
                break;
            case 'a':
                options.host = value;
                break;
            case 's':
                options.stimulus = value;
                break;
            case 'r':
                options.response = value;
                break;
            case 'p':
                if (const auto port = wire::parseNumber<std::uint16_t>(value)) {
                    options.port = *port;
                    break;
                }
                throw InputError("--port takes a number from 0 to 65535, not " + value);
            default:
                throw InputError("--help shows the usage");
        }
    }
    if (optind < argc) {
        throw InputError(std::string(argv[optind]) + " is no option; --help shows the usage");
    }
    return options;
}

std::unique_ptr<Device> deviceFor(const Options& options) {
    if (options.emulate != options.xclbin.empty() || (!options.emulate && !options.faults.empty())) {
        throw InputError("give either --xclbin FILE, or --emulate and any faults; --help shows the usage");
    }
    if (options.emulate) {
        return std::make_unique<EmulatedArray>(ArraySetup{.faults = options.faults});
    }
    return openBoard(options.xclbin, std::chrono::seconds(5));
}

void serve(const Options& options) {
    // Blocked before any thread begins, so that they come to sigwait alone.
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
    if (options.help) {
        std::cout << kUsage;
    } else if (!options.stimulus.empty()) {
        writeStimulus(std::cout, idOfRow(readPacketIds(options.stimulus, 1, 1).front(), 0));
    } else if (!options.response.empty()) {
        std::ifstream response(options.response);
        const double worst =
            response ? checkResponse(response) : throw InputError(options.response + ": cannot be read");
        std::cout << "the simulated pipeline passes; its worst error is " << worst << '\n';
    } else if (options.selfTest) {
        const std::unique_ptr<Device> device = deviceFor(options);
        const double worst = selfTest(*device);
        std::cout << device->identity().text << ": all 80 pipelines pass; the worst error is " << worst << '\n';
    } else {
        serve(options);
    }
}

}  // namespace
}  // namespace beambench::vck190

int main(int argc, char** argv) {
    try {
        beambench::vck190::run(beambench::vck190::parse(argc, argv));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
        return dynamic_cast<const beambench::InputError*>(&error) != nullptr ? 2 : 1;
    }
}
