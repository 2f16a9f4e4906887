#include "bench/digitizers/utca/crate_group.hpp"

#include <fmt/format.h>

#include "bench/digitizers/utca/emulated_crates.hpp"
#include "bench/digitizers/utca/registers.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

/// The timing system of crates that the settings name. A real one is its operator's business. That of `beambench
/// emulate crate --crates N` is reached through any of its crates.
class OutsideTiming final : public TimingSystem {
public:
    explicit OutsideTiming(const Settings& settings) : settings_(settings), crates_(cratesOf(settings)) {}

    /// After a run that was killed, an emulated timing system is still sending.
    void hold() override {
        try {
            tell(crates_.front(), 0);
        } catch (const std::exception&) {
            logInfo("the timing system must send no trigger until every crate is set up");
        }
    }

    void start(const db::RunHeader& crates, std::optional<std::uint64_t> fills) override {
        isEmulated_ = crates.emulated;
        send(fills.value_or(UINT64_MAX));
    }
    void stop() override { send(0); }
    [[nodiscard]] std::optional<Counts> counts() const override { return std::nullopt; }

private:
    void tell(std::uint32_t crate, std::uint64_t fills) const {
        const Settings own = forCrate(settings_, crate);
        tellEmulator(own.crate, CrateAtHand(own).address, fmt::format("triggers {}", fills));
    }

    void send(std::uint64_t fills) const {
        if (!isEmulated_) {
            logInfo(fills > 0 ? "every crate waits for triggers: have the timing system broadcast a time-stamp "
                                "reset, and start it"
                              : "stopping the crates");
            return;
        }
        std::string failure;
        for (const std::uint32_t crate : crates_) {
            try {
                tell(crate, fills);
                return;
            } catch (const std::exception& error) {
                failure = error.what();
            }
        }
        throw DeviceError(fmt::format(
            "no emulated crate answers for a timing system ({}): serve them with `emulate crate --crates N`",
            failure));
    }

    const Settings& settings_;
    std::vector<std::uint32_t> crates_;
    bool isEmulated_ = false;
};

class OwnTiming final : public TimingSystem {
public:
    explicit OwnTiming(emulator::TimingSystem& timing) : timing_(timing) {}

    void hold() override {}
    void start(const db::RunHeader& /*crates*/, std::optional<std::uint64_t> fills) override {
        timing_.send(fills.value_or(UINT64_MAX));
    }
    void stop() override { timing_.send(0); }
    [[nodiscard]] std::optional<Counts> counts() const override {
        const auto [fills, throttled] = timing_.counts();
        return Counts{fills, throttled};
    }

private:
    emulator::TimingSystem& timing_;
};

class NamedGroup final : public DigitizerGroup {
public:
    explicit NamedGroup(Settings settings)
        : settings_(std::move(settings)), timing_(std::make_unique<OutsideTiming>(settings_)) {}

    [[nodiscard]] const Settings& settings() const override { return settings_; }
    [[nodiscard]] TimingSystem& timing() const override { return *timing_; }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override { return {}; }
    [[nodiscard]] std::unique_ptr<Source> open(const Settings& crate, const Acquisition& acquisition,
                                               db::Database& database) const override {
        return openLiveSource(crate, acquisition, database);
    }

private:
    Settings settings_;
    std::unique_ptr<TimingSystem> timing_;
};

class EmulatedGroup final : public DigitizerGroup {
public:
    explicit EmulatedGroup(const Settings& settings)
        : crates_(settings, EmulatedCrates::Ports::Free), timing_(std::make_unique<OwnTiming>(crates_.timing())) {}

    [[nodiscard]] const Settings& settings() const override { return crates_.settings(); }
    [[nodiscard]] TimingSystem& timing() const override { return *timing_; }
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        std::vector<LabPlug> plugs;
        std::ranges::transform(
            settings().experiment.amc13, std::back_inserter(plugs),
            [](const std::string& address) { return plugInto(ip::Endpoint::parse(address, 0)); });
        return plugs;
    }
    [[nodiscard]] std::unique_ptr<Source> open(const Settings& crate, const Acquisition& acquisition,
                                               db::Database& database) const override {
        MemoryCrate* inMemory = crates_.inMemory(crate.crate.number);
        return inMemory != nullptr ? inMemory->open() : openLiveSource(crate, acquisition, database);
    }

private:
    EmulatedCrates crates_;
    std::unique_ptr<TimingSystem> timing_;
};

}  // namespace

std::unique_ptr<DigitizerGroup> openCrateGroup(const Settings& settings) {
    if (settings.namesDigitizer()) {
        return std::make_unique<NamedGroup>(settings);
    }
    return std::make_unique<EmulatedGroup>(settings);
}

}  // namespace beambench::bench
