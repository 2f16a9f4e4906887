#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "bench/instruments/bias.hpp"
#include "bench/instruments/bias_record.hpp"
#include "bench/procedures/crate_under_test.hpp"
#include "db/sqlite/procedure_log.hpp"

namespace beambench::bench {

/// All that a procedure owns while it runs: its crates, and the instruments that they share.
class TestStand {
public:
    struct FoundBias {
        std::optional<double> heldVolts;  ///< the voltage at which `bias set` has left the supply on
        std::string warning;              ///< not empty if the bias is on and no user asked for that
    };

    /// `crates` are as eachCrate() gives them. `check` is called often, and throws to abort. Throws DeviceBusy if
    /// a crate or an instrument has another owner.
    TestStand(const std::vector<Settings>& crates, db::Database& database, std::function<void()> check);
    TestStand(const TestStand&) = delete;
    TestStand& operator=(const TestStand&) = delete;
    ~TestStand() = default;

    [[nodiscard]] std::deque<CrateUnderTest>& crates() { return crates_; }
    /// The first crate's settings, which also hold for the instruments.
    [[nodiscard]] const Settings& settings() const { return crates_.front().settings(); }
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

    [[nodiscard]] bool hasSupply() const { return bias_ != nullptr; }
    /// Call it before the bias is first changed. Without a supply it finds nothing.
    [[nodiscard]] FoundBias findBias() const;
    /// Without a supply, these assume that the operator has set the bias by hand.
    void biasOn(const Settings::Supply& supply);
    void biasOff();
    /// Ramps back to the voltage that findBias() gave, and notes in the database that it is to stay.
    void leaveBiasAt(double heldVolts);
    /// Ramps down whatever the operator says, and notes that in the database. Without a supply it does nothing.
    void leaveBiasOff();
    /// The present bias and temperature.
    [[nodiscard]] db::Conditions conditions();

    void startPulser(const instruments::PulseTrain& train);
    void stopPulser();

    /// Throws if the procedure must end. It reads the supply twice a second, or at once if `now` says so.
    void watch(bool now = false);

private:
    [[nodiscard]] BiasRecord biasRecord() const { return {*instruments_, database_.connection().path()}; }

    db::Database& database_;
    std::function<void()> check_;
    std::vector<Claim> claims_;
    std::optional<double> biasVolts_;  ///< while the procedure has the bias on
    std::chrono::steady_clock::time_point nextLook_;
    bool pulsing_ = false;
    std::deque<CrateUnderTest> crates_;
    std::unique_ptr<Instruments> instruments_;
    std::unique_ptr<Bias> bias_;
};

}  // namespace beambench::bench
