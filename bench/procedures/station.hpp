#pragma once

#include <functional>
#include <map>
#include <optional>

#include "bench/emulation.hpp"
#include "bench/instruments/bias.hpp"
#include "bench/offsets.hpp"
#include "drivers/utca/capture.hpp"

namespace beambench::bench {

/// What a step needs is not on this bench. Its channels are then not tested.
class NotAvailable : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

using Channels = std::vector<std::uint32_t>;
/// For each channel of the map, its waveforms end to end. Empty if it sent none that can be trusted.
using Samples = std::vector<std::span<const std::int16_t>>;
using OffsetCodes = std::map<std::uint32_t, std::uint16_t>;

/// The crate and the instruments, as a procedure's measurements use them.
class Station {
public:
    /// `check` is called often, and throws to abort.
    Station(const Settings& settings, db::Database& database, std::function<void()> check);

    [[nodiscard]] const wire::ChannelMap& map() const { return map_; }
    [[nodiscard]] const Subject& subject() const { return subject_; }
    [[nodiscard]] std::string origin() const { return where_.address.amc13.text(); }
    [[nodiscard]] bool crateIsEmulated() const { return subject_.emulated; }
    [[nodiscard]] const Rack& rack() const { return rack_; }
    [[nodiscard]] db::Database& database() { return database_; }
    [[nodiscard]] utca::Crate& crate() { return crate_; }
    [[nodiscard]] Bias* bias() { return bias_ ? &*bias_ : nullptr; }
    /// Why a channel's board cannot be used; empty if it can.
    [[nodiscard]] std::string boardProblem(std::uint32_t channel) const;
    /// Empty if its board's serial is not known.
    [[nodiscard]] std::string input(std::uint32_t channel) const;
    /// As measured when it was last set.
    [[nodiscard]] std::optional<double> biasVolts() const { return biasVolts_; }

    /// Without a supply, these leave it to the operator.
    void biasOn(const Settings& settings);
    void biasOff();
    void startPulser(const Settings& settings);
    void stopPulser();

    [[nodiscard]] const OffsetCodes& offsets() const { return offsets_; }
    void setOffsets(const OffsetCodes& codes);

    /// `triggers` events, each of crate.samples from the local generator, or of the laser's waveforms.
    void acquire(const Settings& settings, std::uint32_t triggers, bool laser,
                 const std::function<void(const Samples&)>& visit);

private:
    void findBoards();
    void watch();

    db::Database& database_;
    std::function<void()> check_;
    wire::ChannelMap map_;
    CrateAtHand where_;
    utca::Crate crate_;
    Subject subject_;
    Rack rack_;
    std::optional<Bias> bias_;
    utca::Capture capture_;

    std::map<unsigned, std::string> boardProblems_;
    wire::ChannelMap usable_;
    std::map<unsigned, std::uint32_t> serials_;
    OffsetCodes offsets_;
    std::optional<double> biasVolts_;
    std::chrono::steady_clock::time_point nextLook_;
    bool pulsing_ = false;
    bool laserIsAbsent_ = false;
    std::vector<std::vector<std::int16_t>> room_;
};

}  // namespace beambench::bench
