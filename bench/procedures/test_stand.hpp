#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "bench/instruments/bias.hpp"
#include "bench/instruments/bias_record.hpp"
#include "bench/procedures/crate_under_test.hpp"

namespace beambench::bench {

/// All that a procedure owns while it runs: its crates, and the instruments that they share.
class TestStand {
public:
    /// `crates` are as eachCrate() gives them. `check` is called often, and throws to abort. Throws DeviceBusy if
    /// a crate or an instrument has another owner.
    TestStand(const std::vector<Settings>& crates, db::Database& database, std::function<void()> check);
    TestStand(const TestStand&) = delete;
    TestStand& operator=(const TestStand&) = delete;
    ~TestStand() = default;

    [[nodiscard]] std::deque<CrateUnderTest>& crates() { return crates_; }
    [[nodiscard]] bool cratesAreEmulated() const { return crates_.front().detector().emulated; }
    [[nodiscard]] const Instruments& instruments() const { return *instruments_; }
    [[nodiscard]] Lab& lab() const { return instruments_->lab(); }
    [[nodiscard]] db::Database& database() { return database_; }
    /// Null without a supply.
    [[nodiscard]] Bias* bias() { return bias_.get(); }
    /// Call it only if there is a supply.
    [[nodiscard]] BiasRecord biasRecord() const { return {*instruments_, database_.connection().path()}; }

    /// Without a supply, these assume that the operator has set the bias by hand.
    void biasOn(const Settings::Supply& supply);
    void biasOff();
    /// The present bias and temperature.
    [[nodiscard]] db::Conditions conditions();

    void startPulser(const Settings& settings);
    void stopPulser();

    /// Throws if the procedure must end. It reads the supply twice a second, or at once if `now` says so.
    void watch(bool now = false);

private:
    Settings settings_;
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
