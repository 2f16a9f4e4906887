// `speed digitizers`: how fast each driver reads its emulator, when that waits for nothing.

#include "bench/workloads/registry/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "bench/readout/digitizer.hpp"
#include "bench/support/timing.hpp"
#include "drivers/net/socket.hpp"

namespace beambench::bench {
namespace {

/// The bytes a second that one thread can send to another by TCP, with no work on either side.
double loopbackBytesPerSecond() {
    constexpr int kPieces = 500;
    constexpr ip::Timeout kPatience(10'000);
    std::vector<std::byte> sent(std::size_t{1} << 20);
    std::vector<std::byte> received(sent.size());
    ip::TcpListener listener({"127.0.0.1", 0});
    const ip::TcpStream reader({"127.0.0.1", listener.port()}, kPatience);
    const std::optional<ip::TcpStream> writer = listener.accept(kPatience);
    if (!writer) {
        throw DeviceError("no TCP connection can be made within this computer");
    }
    const double seconds = secondsFor([&] {
        auto sending = std::async(std::launch::async, [&, &stream = *writer] {
            for (int piece = 0; piece < kPieces; ++piece) {
                stream.write(sent, kPatience);
            }
        });
        for (int piece = 0; piece < kPieces; ++piece) {
            reader.receive(received, kPatience);
        }
        sending.get();
    });
    return kPieces * static_cast<double>(sent.size()) / seconds;
}

struct DriverSpeed {
    std::uint32_t samples = 0;
    double eventsPerSecond = 0;
    double bytesPerSecond = 0;  ///< of the samples as the device sends them
    bool hasPulses = false;     ///< no event is lost, and each has the beam's pulse in its first channel
};

DriverSpeed timeDriver(const DigitizerKind& kind, const SpeedRequest& request) {
    constexpr double kTriggerMv = 25;
    Settings settings = request.settings;
    settings.digitizer = {.kind = std::string(kind.name)};
    settings.crate = {};
    settings.experiment = {};
    settings.emulator.delays = Switch::Off;
    for (const std::string& assignment : kind.speedSettings) {
        if (!settings.typed.contains(assignment.substr(0, assignment.find('=')))) {
            applyAssignment(settings, assignment);
        }
    }
    const std::unique_ptr<Digitizer> digitizer = kind.open(settings, Digitizer::Use::Run, [] {});
    const std::unique_ptr<Source> source = digitizer->open(settings, {.seconds = request.seconds});
    const SourceInfo& info = source->info();
    std::vector<std::byte> room(info.largestEventBytes);
    std::uint64_t pulses = 0;
    const double seconds = secondsFor([&] {
        source->read([&](std::size_t /*bytes*/) { return std::span(room); },
                     [&](const RawEvent& event) {
                         const auto [least, most] = std::ranges::minmax(event.plain.first(info.samples));
                         pulses += (most - least) * info.scale.step > kTriggerMv ? 1 : 0;
                     });
    });
    const double rate = static_cast<double>(source->counts().triggered) / seconds;
    return {info.samples, rate, rate * static_cast<double>(info.map.size() * info.samples * info.scale.bits) / 8,
            pulses > 0 && pulses == source->counts().triggered};
}

Report reportDigitizersSpeed(const SpeedRequest& request) {
    const double limit = loopbackBytesPerSecond();
    Report report;
    report.add("backend", backendName(request.backend)).add("device", "the CPU, which also runs the emulators");
    bool matches = true;
    double slowest = HUGE_VAL;
    for (const DigitizerKind* kind : allDigitizerKinds()) {
        if (kind->speedSettings.empty()) {
            continue;
        }
        const DriverSpeed own = timeDriver(*kind, request);
        const std::string name(kind->name);
        report.add(name + "/samples", own.samples).add(name + "/events_per_s", own.eventsPerSecond);
        report.add(name + "/mb_per_s", own.bytesPerSecond / 1e6)
            .add(name + "/share_of_limit", own.bytesPerSecond / limit);
        matches = matches && own.hasPulses;
        slowest = std::min(slowest, own.bytesPerSecond);
    }
    report.add("items_per_s", slowest).add("limit_items_per_s", limit).add("results_match", matches);
    if (!matches) {
        report.fail("some events were lost, or lack the pulse that triggered them");
    }
    return report;
}

const bool digitizersWorkloadIsRegistered = registerWorkload({
    .name = "digitizers",
    .summary = "Reading the bench-top digitizers' emulators through their drivers",
    .item = "byte",
    .backends = {Backend::Cpu},
    .speed = {reportDigitizersSpeed, {}, "--set scope.ns_per_division=1000"},
});

}  // namespace
}  // namespace beambench::bench
