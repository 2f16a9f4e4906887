#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "bench/instruments/instrument_reader.hpp"
#include "bench/procedures/procedure.hpp"
#include "bench/procedures/stand_supply.hpp"

namespace beambench::bench {

/// All that a procedure owns while it runs: its crates, and the instruments that they share.
class TestStand {
public:
    /// `crates` are as eachCrate() gives them, and are opened only if the procedure needs them. `check` is called
    /// often, and throws to abort. Throws DeviceBusy if a crate or an instrument has another owner.
    TestStand(const std::vector<Settings>& crates, const Procedure& procedure, db::Database& database,
              std::function<void()> check);
    TestStand(const TestStand&) = delete;
    TestStand& operator=(const TestStand&) = delete;
    ~TestStand() = default;

    [[nodiscard]] std::deque<CrateUnderTest>& crates() { return crates_; }
    /// The first crate's settings, which also hold for the instruments.
    [[nodiscard]] const Settings& settings() const { return settings_; }
    /// How the channels of all crates are numbered in one series.
    [[nodiscard]] db::Places places() const;
    /// The index in crates() of the crate that has this place.
    [[nodiscard]] std::size_t indexOfCrateAt(std::uint32_t place) const {
        return place / places().channelsInCrate;
    }
    /// The mark for the results and constants. An emulated supply sets it even beside a real crate. Throws
    /// DeviceError.
    [[nodiscard]] bool resultsAreEmulated() const;
    [[nodiscard]] const Instruments& instruments() const { return *instruments_; }
    [[nodiscard]] Lab& lab() const { return instruments_->lab(); }
    [[nodiscard]] db::Database& database() { return database_; }

    /// Lets a run set the crates up and read them. The stand still keeps other programs from them.
    void lendCrates();
    /// Call it before the crates are used, in case they were lent.
    void takeCratesBack();

    /// Whether the bench controls the supply of [supply].
    [[nodiscard]] bool hasSupply() const { return supplies_.contains(""); }
    /// That supply, under an empty name, and those of the sections [bias.NAME] that the procedure sets.
    [[nodiscard]] std::map<std::string, StandSupply>& supplies() { return supplies_; }
    /// Without a supply, these assume that the operator has set the bias by hand.
    void biasOn(const Settings::Supply& supply);
    /// Ramps all supplies down.
    void biasOff();
    /// Reads the instruments. A bias that was set by hand is taken to be as asked.
    [[nodiscard]] InstrumentReader::Poll readInstruments();

    void startPulser(const instruments::PulseTrain& train);
    void stopPulser();

    /// Throws if the procedure must end. It reads the supplies twice a second, or at once if `now` says so.
    void watch(bool now = false);
    /// Throws only if the operator aborts.
    [[nodiscard]] const std::function<void()>& abortCheck() const { return check_; }

private:
    [[nodiscard]] std::unique_ptr<Lab> openCrates(const Procedure& procedure);
    void openInstruments(const Procedure& procedure, std::unique_ptr<Lab> lab);

    std::vector<Settings> ofCrates_;
    Settings settings_;
    db::Database& database_;
    std::function<void()> check_;
    std::vector<Claim> claims_;
    std::vector<Claim> readoutClaims_;
    bool areCratesLent_ = false;
    std::optional<double> voltsByHand_;
    std::chrono::steady_clock::time_point nextLook_;
    bool pulsing_ = false;
    std::deque<CrateUnderTest> crates_;
    std::unique_ptr<Instruments> instruments_;
    std::map<std::string, StandSupply> supplies_;
};

}  // namespace beambench::bench
