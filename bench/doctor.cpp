#include "bench/doctor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <thread>

#include "bench/emulation.hpp"
#include "bench/instruments/bias.hpp"
#include "bench/pipeline/host_clock.hpp"
#include "bench/settings/derived.hpp"
#include "bench/vck190/aie_engine.hpp"
#include "db/sqlite/database.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/self_test.hpp"
#include "engine/calo/cpu/kernels.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/backends.hpp"

namespace beambench::bench {
namespace {

using Verdict = Finding::Verdict;
namespace fs = std::filesystem;

Finding judge(bool good, Verdict otherwise, std::string found, std::string remedy) {
    return {"", good ? Verdict::Ok : otherwise, std::move(found), good ? "" : std::move(remedy)};
}

/// The folder itself, or the one in which it would be made.
fs::path nearestExisting(const fs::path& path) {
    fs::path folder = fs::absolute(path);
    for (std::error_code absent; !fs::exists(folder, absent) && folder.has_relative_path();) {
        folder = folder.parent_path();
    }
    return folder;
}

Finding checkCpu() {
    const unsigned cores = std::thread::hardware_concurrency();
    return judge(cores >= 2, Verdict::Note, fmt::format("{} cores, {}", cores, calo::cpu::instructionSet()),
                 "a full-size crate at 12 Hz needs two cores");
}

Finding checkGpu() {
    const cuda::Status gpu = cuda::probe();
    return judge(gpu.usable, Verdict::Note, gpu.usable ? gpu.text : "none, so the cpu backend is used", gpu.text);
}

Finding checkGpuCompiler() {
    const std::string problem = inference::whyNoCompiler();
    return judge(problem.empty(), Verdict::Note, problem.empty() ? "NVRTC" : "none, so models run on the CPU",
                 problem);
}

/// One that the settings name must pass its self-test.
Finding checkVck190(const Settings& settings) {
    if (settings.aie.device != "emulator") {
        const std::unique_ptr<vck190::Device> device = openVck190(settings);
        vck190::selfTest(*device);
        return {.found = device->identity().text + ", whose 80 pipelines pass the self-test"};
    }
    try {
        return judge(false, Verdict::Note, vck190::findBoard(),
                     "to use it and not the emulator, set aie.device=xrt");
    } catch (const BackendUnavailable& absent) {
        return judge(false, Verdict::Note, "none, so the aie backend uses its emulator", absent.what());
    }
}

Finding checkMemory(const Settings& settings) {
    const double gigabytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e9;
    const double rings = (settings.pipeline.rawRingMb + settings.pipeline.resultRingMb) / 1e3;
    return judge(gigabytes > 2 * rings, Verdict::Note,
                 fmt::format("{:.1f} GB; the rings take up to {:.1f} GB", gigabytes, rings),
                 "lower pipeline.raw_ring_mb and pipeline.result_ring_mb");
}

Finding checkDisk(const fs::path& out) {
    constexpr double kAnHourGb = 50;
    const fs::path folder = nearestExisting(out);
    if (!fs::is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
        return judge(false, Verdict::Problem, folder.string() + " is no folder that can be written",
                     "choose another with --out");
    }
    const double gigabytes = static_cast<double>(fs::space(folder).available) / 1e9;
    return judge(gigabytes > kAnHourGb, Verdict::Note,
                 fmt::format("{:.1f} GB free in {}", gigabytes, folder.string()),
                 "an hour of whole islands at 12 Hz takes about 50 GB; calo.islands = \"truncated\" takes less");
}

Finding checkDatabase(const fs::path& named) {
    const fs::path path = named.empty() ? db::Database::defaultPath() : named;
    if (!fs::exists(path)) {
        return judge(access(nearestExisting(path).c_str(), W_OK) == 0, Verdict::Problem,
                     path.string() + ", made by the first run",
                     "its folder cannot be written: name another with --db");
    }
    const std::int64_t runs = db::Database(path).connection().queryInteger("SELECT count(*) FROM runs");
    return {.found = fmt::format("{}, with {} runs", path.string(), runs)};
}

Finding checkClock() {
    const bool inSync = hostClockInSync();
    return judge(inSync, Verdict::Note, inSync ? "in sync" : "not in sync, and fills will say so",
                 "run chrony or ntpd, with a GPS receiver or a time server");
}

/// A TCP socket's buffer grows by itself up to the last number of tcp_rmem.
Finding checkSocketBuffers() {
    constexpr std::uint64_t kWantedBytes = 6 << 20;
    std::uint64_t most = 0;
    std::ifstream("/proc/sys/net/ipv4/tcp_rmem") >> most >> most >> most;
    return judge(most >= kWantedBytes, Verdict::Note,
                 most == 0 ? "the kernel does not say"
                           : fmt::format("a TCP socket may buffer {:.1f} MB", static_cast<double>(most) / 1e6),
                 "sudo sysctl -w net.ipv4.tcp_rmem='4096 131072 33554432'");
}

Finding checkMtu(const utca::Endpoint& link) {
    constexpr int kJumbo = 9000;
    const int mtu = utca::UdpSocket(link).pathMtu();
    return judge(
        mtu >= kJumbo, Verdict::Note, fmt::format("{} on the route to {}", mtu, link.host),
        "g-2's own reader refuses under 9000: sudo ip link set DEVICE mtu 9000, and likewise on any switch");
}

Finding checkCrate(const Settings& settings, const CrateAtHand& where) {
    utca::Crate crate(where.address, retryPolicyOf(settings));
    for (const wire::Cable& cable : crateSetupOf(settings).map) {
        crate.board(cable.slot).read("firmware.version");
    }
    const bool emulated = crate.isEmulated();
    const std::string place =
        fmt::format("{} at {}", emulated ? "an emulator" : "hardware", where.address.amc13.text());
    return {.found =
                fmt::format("{}, with WFD5s in slots {}",
                            where.ownEmulator ? "none named in crate.amc13, so runs start an emulator" : place,
                            fmt::join(crate.slots(), ", "))};
}

Finding checkUsb() {
    std::vector<std::string> names;
    bool accessible = true;
    try {
        for (const instruments::UsbInstrument& found : instruments::findUsbInstruments()) {
            names.push_back(found.address + (found.accessible ? "" : " (no access)"));
            accessible = accessible && found.accessible;
        }
    } catch (const DeviceError& error) {
        return judge(false, Verdict::Note, error.what(),
                     "instruments can still be reached over serial ports and TCP");
    }
    return judge(accessible, Verdict::Problem,
                 names.empty() ? "no USBTMC instrument" : fmt::to_string(fmt::join(names, ", ")),
                 "install the udev rule 70-beambench.rules as the manual says, and plug it in again");
}

Finding checkSupply(const Settings& settings, const Rack& rack, const fs::path& named) {
    if (rack.supply() == nullptr) {
        return {.found = "none named in supply.address"};
    }
    const instruments::SupplyStatus status = rack.supply()->status();
    db::Database database(named);
    const std::string warning =
        benchLock(database).isHeld() ? Bias(rack, settings.supply, database).unattended(status) : "";
    return judge(warning.empty() && !status.tripped, Verdict::Problem,
                 fmt::format("{}, {}", rack.supply()->scpi().identity(),
                             status.on ? fmt::format("on at {:.2f} V", status.volts) : "off"),
                 warning.empty() ? "it is at its current limit: `beambench bias off`" : warning);
}

}  // namespace

std::vector<Finding> examine(const Settings& settings, const fs::path& out, const fs::path& database) {
    std::vector<Finding> findings;
    const auto look = [&](const char* subject, const std::function<Finding()>& check) {
        try {
            findings.push_back(check());
        } catch (const std::exception& error) {
            findings.push_back({.verdict = Verdict::Problem, .found = error.what()});
        }
        findings.back().subject = subject;
    };
    const CrateAtHand where(settings);
    look("cpu", checkCpu);
    look("gpu", checkGpu);
    if (cuda::probe().usable) {
        look("gpu_compiler", checkGpuCompiler);
    }
    look("vck190", [&] { return checkVck190(settings); });
    look("memory", [&] { return checkMemory(settings); });
    look("disk", [&] { return checkDisk(out); });
    look("database", [&] { return checkDatabase(database); });
    look("clock", checkClock);
    look("socket_buffers", checkSocketBuffers);
    look("mtu", [&] { return checkMtu(where.address.link); });
    look("crate", [&] { return checkCrate(settings, where); });
    look("usb", checkUsb);
    // A built-in supply would make the database, and without one it cannot be on.
    const bool hasDatabase = fs::exists(database.empty() ? db::Database::defaultPath() : database);
    const auto rack = [&] {
        return Rack(settings, database, {.emulated = settings.crate.amc13.empty() && hasDatabase});
    };
    look("supply", [&] { return checkSupply(settings, rack(), database); });
    if (!settings.pulser.address.empty()) {
        look("pulser", [&] { return Finding{.found = rack().pulser()->scpi().identity()}; });
    }
    return findings;
}

}  // namespace beambench::bench
