#include "bench/procedures/test_stand.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/instruments/instrument_reader.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

TestStand::TestStand(const std::vector<Settings>& crates, db::Database& database, std::function<void()> check)
    : database_(database),
      check_(std::move(check)),
      claims_(claimCrates(crates, {CrateRight::Control, CrateRight::Readout, CrateRight::Chips})) {
    const Settings& first = crates.front();
    if (const std::string& pulser = first.pulser.address; !pulser.empty() && pulser != "none") {
        claims_.emplace_back(instruments::canonicalName(instruments::parseAddress(pulser)),
                             "the pulser " + pulser);
    }
    std::vector<LabPlug> plugs;
    for (const Settings& crate : crates) {
        check_();
        const CrateUnderTest& tested = crates_.emplace_back(crate, *this);
        std::ranges::move(tested.digitizer().labPlugs(), std::back_inserter(plugs));
        if (tested.detector().emulated != crates_.front().detector().emulated ||
            tested.map().size() != crates_.front().map().size()) {
            throw InputError(
                fmt::format("crate {} has other channels than crate {}, or only one is emulated: test them apart, "
                            "with --crate",
                            crate.crate.number, first.crate.number));
        }
    }
    instruments_ = std::make_unique<Instruments>(first, database.connection().path(),
                                                 labAround(std::move(plugs), Lab::Work::Commissioning));
    if (instruments_->supply() != nullptr) {
        bias_ = std::make_unique<Bias>(*instruments_, first.supply);
    }
}

db::Places TestStand::places() const {
    return {settings().crate.number, static_cast<std::uint32_t>(crates_.size()),
            static_cast<std::uint32_t>(crates_.front().map().size())};
}

bool TestStand::resultsAreEmulated() const {
    // The supply is asked first, so that one that does not answer keeps the procedure from beginning.
    return (hasSupply() && describeInstrument(*instruments_->supply()).emulated) ||
           crates_.front().detector().emulated;
}

void TestStand::watch(bool now) {
    check_();
    if (const auto time = std::chrono::steady_clock::now(); biasVolts_ && bias_ && (now || time >= nextLook_)) {
        bias_->verify();
        nextLook_ = time + std::chrono::milliseconds(500);
    }
}

TestStand::FoundBias TestStand::findBias() const {
    if (!hasSupply()) {
        return {};
    }
    const instruments::SupplyStatus status = instruments_->supply()->status();
    const std::optional<double> held = status.on ? biasRecord().held() : std::nullopt;
    return {held, BiasRecord::unattended(status, held)};
}

void TestStand::biasOn(const Settings::Supply& supply) {
    const double wanted = instruments_->workingBias(supply);
    if (bias_) {
        const bool moves = !biasVolts_ || std::abs(*biasVolts_ - wanted) > 0.005;
        if (!std::exchange(biasVolts_, std::nullopt)) {
            biasRecord().remember(supply, std::nullopt);
        }
        bias_->rampTo(wanted, check_);
        bias_->wait(moves ? supply.settleSeconds : 0, check_);
    }
    const double volts = bias_ ? bias_->verify().volts : wanted;
    biasVolts_ = volts;
    lab().biasIsAt(volts);
}

void TestStand::biasOff() {
    biasVolts_.reset();
    if (bias_) {
        bias_->rampDown();
    }
    lab().biasIsAt(0);
}

void TestStand::leaveBiasAt(double heldVolts) {
    biasRecord().remember(settings().supply, std::nullopt);
    bias_->rampTo(heldVolts, check_);
    biasRecord().remember(settings().supply, heldVolts);
}

void TestStand::leaveBiasOff() {
    if (bias_) {
        bias_->rampDown();
        biasRecord().forget();
    }
}

db::Conditions TestStand::conditions() {
    db::Conditions now =
        InstrumentReader(*instruments_, settings().slow, database_.connection().path()).poll().conditions;
    if (!bias_) {
        now.biasVolts = biasVolts_;
    }
    return now;
}

void TestStand::startPulser(const instruments::PulseTrain& train) {
    pulsing_ = true;
    instruments_->pulser()->start(train);
    lab().pulserSends(train);
}

void TestStand::stopPulser() {
    if (pulsing_) {
        instruments_->pulser()->stop();
        pulsing_ = false;
        lab().pulserSends(std::nullopt);
    }
}

}  // namespace beambench::bench
