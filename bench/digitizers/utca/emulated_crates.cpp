#include "bench/digitizers/utca/emulated_crates.hpp"

#include "beambench/errors.hpp"
#include "bench/settings/crates.hpp"

namespace beambench::bench {
namespace {

std::uint16_t portAfter(std::uint32_t first, std::size_t step) {
    if (first != 0 && first + step + emulator::kLabPortOffset > UINT16_MAX) {
        throw InputError("emulator.ipbus_port or emulator.data_port leaves too few ports for the crates");
    }
    return static_cast<std::uint16_t>(first == 0 ? 0 : first + step);
}

}  // namespace

EmulatedCrates::EmulatedCrates(const Settings& settings, Ports ports) : settings_(settings) {
    constexpr std::size_t kPortsOfCrate = 16;
    const Settings::Emulator& where = settings.emulator;
    const std::vector<std::uint32_t> numbers = cratesOf(settings);
    const auto events = where.memoryFills > 0 ? std::make_shared<const WireEvents>(settings) : nullptr;
    std::vector<emulator::TriggerReceiver*> receivers;
    settings_.experiment.amc13.clear();
    settings_.experiment.link.clear();
    for (const std::uint32_t number : numbers) {
        if (events) {
            receivers.push_back(
                inMemory_.emplace_back(std::make_unique<MemoryCrate>(forCrate(settings, number), events)).get());
            continue;
        }
        const std::uint32_t given = ports == Ports::AsSet ? 1 : 0;
        const emulator::ServerSettings server{
            .host = where.host,
            .ipbusPort = portAfter(given * where.ipbusPort, crates_.size() * kPortsOfCrate),
            .dataPort = portAfter(given * where.dataPort, crates_.size()),
            .sendTriggers = [this](std::uint64_t fills) {
                const std::scoped_lock lock(mutex_);
                if (timing_) {
                    timing_->send(fills);
                }
            }};
        const auto& crate = crates_.emplace_back(startEmulator(forCrate(settings, number), server));
        receivers.push_back(crate.get());
        settings_.experiment.amc13.push_back(crate->amc13Address());
        settings_.experiment.link.push_back(crate->linkAddress());
    }
    const std::scoped_lock lock(mutex_);
    timing_ = std::make_unique<emulator::TimingSystem>(settings.trigger.pattern, where.firstClock, receivers);
}

EmulatedCrates::~EmulatedCrates() {
    {
        const std::scoped_lock lock(mutex_);
        timing_.reset();
    }
    crates_.clear();
}

MemoryCrate* EmulatedCrates::inMemory(std::uint32_t crate) const {
    return inMemory_.empty() ? nullptr : inMemory_.at(crate - settings_.crate.number).get();
}

}  // namespace beambench::bench
