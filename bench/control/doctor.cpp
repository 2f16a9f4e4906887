#include "bench/control/doctor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <future>
#include <thread>

#include "bench/instruments/bias_requests.hpp"
#include "bench/pipeline/memory.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/registry/workload.hpp"
#include "db/io/file.hpp"
#include "db/sqlite/database.hpp"
#include "engine/calo/cpu/kernels.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/backends.hpp"

namespace beambench::bench {
namespace {

using Verdict = Finding::Verdict;
namespace fs = std::filesystem;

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
    return findingOf(cores >= 2, Verdict::Note, fmt::format("{} cores, {}", cores, calo::cpu::instructionSet()),
                     "a full-size crate at 12 Hz needs two cores");
}

Finding checkGpu(const cuda::Status& gpu) {
    return findingOf(gpu.usable, Verdict::Note, gpu.usable ? gpu.text : "none, so the cpu backend is used",
                     gpu.text);
}

Finding checkGpuCompiler(const cuda::Status& gpu) {
    const std::string problem = inference::whyNoCompiler(gpu.capability);
    return findingOf(problem.empty(), Verdict::Note, problem.empty() ? "NVRTC" : "none, so models run on the CPU",
                     problem);
}

/// Examines the GPUs that a run would use. The subjects of all but the first end with the GPU's number.
std::vector<Finding> examineGpus(const Settings& settings) {
    std::vector<std::optional<int>> numbers;
    for (const std::uint32_t number : settings.experiment.gpus) {
        if (const std::optional gpu(static_cast<int>(number)); std::ranges::count(numbers, gpu) == 0) {
            numbers.push_back(gpu);
        }
    }
    numbers.resize(cuda::countGpus() == 0 || numbers.empty() ? 1 : numbers.size());
    std::vector<Finding> findings;
    for (const std::optional<int> number : numbers) {
        const std::string suffix = findings.empty() ? "" : fmt::format("_{}", number.value_or(0));
        cuda::Status gpu;
        const auto probeChosen = [&] {
            cuda::chooseGpuFor(Backend::Auto, number);
            gpu = cuda::probe();
            return checkGpu(gpu);
        };
        // A thread of its own leaves the caller's choice of GPU as it is.
        findings.emplace_back(std::async(std::launch::async, attemptCheck, probeChosen).get()).subject =
            "gpu" + suffix;
        if (gpu.usable) {
            findings.emplace_back(attemptCheck([&] { return checkGpuCompiler(gpu); })).subject =
                "gpu_compiler" + suffix;
        }
    }
    return findings;
}

Finding checkMemory(const Settings& settings) {
    const MemoryBudget memory = memoryBudgetOf(settings);
    return findingOf(memory.suffices(), Verdict::Problem, memory.text(), kMemoryRemedy);
}

Finding checkDisk(const fs::path& out) {
    constexpr double kAnHourGb = 50;
    const fs::path folder = nearestExisting(out);
    if (!fs::is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
        return findingOf(false, Verdict::Problem, folder.string() + " is not a folder that can be written to",
                         "choose another folder with --out");
    }
    const double gigabytes = static_cast<double>(fs::space(folder).available) / 1e9;
    return findingOf(
        gigabytes > kAnHourGb, Verdict::Note, fmt::format("{:.1f} GB free in {}", gigabytes, folder.string()),
        "an hour of whole islands at 12 Hz takes about 50 GB; calo.islands = \"truncated\" takes less");
}

Finding checkDatabase(const fs::path& named) {
    const fs::path path = named.empty() ? db::Database::defaultPath() : named;
    if (!fs::exists(path)) {
        return findingOf(access(nearestExisting(path).c_str(), W_OK) == 0, Verdict::Problem,
                         path.string() + ", made by the first run",
                         "its folder cannot be written: name another with --db");
    }
    const std::int64_t runs = db::Database(path).connection().queryInteger("SELECT count(*) FROM runs");
    return {.found = fmt::format("{}, with {}", path.string(), counted(runs, "run", "runs"))};
}

Finding checkClock() {
    const bool inSync = hostClockInSync();
    return findingOf(inSync, Verdict::Note,
                     inSync ? "in sync" : "not in sync, so each fill's time is marked as uncertain",
                     "run chrony or ntpd, with a GPS receiver or a time server");
}

/// A TCP socket's buffer grows by itself up to the last number of tcp_rmem.
Finding checkSocketBuffers() {
    constexpr std::uint64_t kWantedBytes = 6 << 20;
    std::uint64_t most = 0;
    std::ifstream("/proc/sys/net/ipv4/tcp_rmem") >> most >> most >> most;
    return findingOf(most >= kWantedBytes, Verdict::Note,
                     most == 0 ? "the kernel does not say"
                               : fmt::format("a TCP socket may buffer {:.1f} MB", static_cast<double>(most) / 1e6),
                     "sudo sysctl -w net.ipv4.tcp_rmem='4096 131072 33554432'");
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
        return findingOf(false, Verdict::Note, error.what(),
                         "instruments can still be reached over serial ports and TCP");
    }
    return findingOf(accessible, Verdict::Problem,
                     names.empty() ? "no USBTMC instrument" : fmt::to_string(fmt::join(names, ", ")),
                     "install the udev rule 70-beambench.rules as the manual says, and plug it in again");
}

Finding checkSupply(const Settings& settings, const fs::path& database) {
    // The check must not create the database. Without one, the built-in supply cannot be on.
    const bool hasDatabase = fs::exists(database.empty() ? db::Database::defaultPath() : database);
    const bool hasBuiltIn = !settings.namesDigitizer() && hasDatabase;
    if (settings.supply.address == "none" || (settings.supply.address.empty() && !hasBuiltIn)) {
        return {.found = "none named in supply.address"};
    }
    const BiasReport bias = hasDatabase ? readBias(settings, database)
                                        : readBias(settings, db::TemporaryFolder().path() / "none.sqlite");
    if (!bias.status) {
        throw DeviceError(bias.error);
    }
    return findingOf(bias.warning.empty() && !bias.status->tripped, Verdict::Problem,
                     fmt::format("{}, {}", bias.identity,
                                 bias.status->on ? fmt::format("on at {:.2f} V", bias.status->volts) : "off"),
                     bias.warning.empty() ? "it is at its current limit: `beambench bias off`" : bias.warning);
}

std::vector<Finding> examineDigitizers(const Settings& settings) {
    try {
        const DigitizerKind& kind = digitizerKindOf(settings.digitizer);
        return kind.examine != nullptr ? kind.examine(settings) : std::vector<Finding>();
    } catch (const InputError& error) {
        return {{"digitizer", Verdict::Problem, error.what()}};
    }
}

std::vector<Finding> listPluggedDigitizers() {
    std::vector<Finding> findings;
    for (const DigitizerKind* kind : allDigitizerKinds()) {
        try {
            for (const auto& [address, problem] :
                 kind->findPlugged ? kind->findPlugged() : std::vector<PluggedDigitizer>()) {
                const std::string line =
                    fmt::format("--set digitizer.kind={} --set digitizer.address={}", kind->name, address);
                findings.push_back(findingOf(problem.empty(), Verdict::Note, line, problem));
                findings.back().subject = fmt::format("usb_digitizer_{}", findings.size());
            }
        } catch (const DeviceError&) {
            break;  // The check of USB says why it does not work.
        }
    }
    return findings;
}

}  // namespace

std::vector<Finding> examine(const Settings& settings, const fs::path& out, const fs::path& database) {
    std::vector<Finding> findings;
    const auto look = [&](const char* subject, const std::function<Finding()>& check) {
        findings.emplace_back(attemptCheck(check)).subject = subject;
    };

    look("cpu", checkCpu);
    std::ranges::move(examineGpus(settings), std::back_inserter(findings));
    for (const Workload& workload : allWorkloads()) {
        for (const DoctorCheck& check : workload.checks) {
            look(check.subject.c_str(), [&] { return check.run(settings); });
        }
    }
    look("memory", [&] { return checkMemory(settings); });
    look("disk", [&] { return checkDisk(out); });
    look("database", [&] { return checkDatabase(database); });
    look("clock", checkClock);
    look("socket_buffers", checkSocketBuffers);
    std::ranges::move(examineDigitizers(settings), std::back_inserter(findings));
    look("usb", checkUsb);
    std::ranges::move(listPluggedDigitizers(), std::back_inserter(findings));
    look("supply", [&] { return checkSupply(settings, database); });
    for (const std::string& name : furtherSuppliesOf(settings)) {
        look(("supply_" + name).c_str(), [&] { return checkSupply(withOnlySupply(settings, name), database); });
    }
    for (const auto& section : settings.sections.named<AxisSettings>()) {
        look(("stage_" + section.first).c_str(), [&] {
            const Stage stage(settings);
            const Stage::Axis& axis = stage.named(section.first);
            return Finding{.found = fmt::format("{}, at {:.3f} mm", axis.link->identity(), axis.mm())};
        });
    }
    for (const auto& section : settings.sections.named<OwnDeviceSettings>()) {
        look(("device_" + section.first).c_str(), [&] {
            instruments::PythonDevice device(section.second.address,
                                             std::chrono::milliseconds(settings.slow.timeoutMs));
            const std::size_t values = device.read().size();
            return Finding{
                .found = fmt::format("{}, with {}", device.identity(), counted(values, "reading", "readings"))};
        });
    }
    if (!settings.pulser.address.empty() && settings.pulser.address != "none") {
        look("pulser", [&] {
            return Finding{
                .found = Instruments(settings, database, std::make_unique<Lab>()).pulser()->scpi().identity()};
        });
    }
    return findings;
}

}  // namespace beambench::bench
