#include "bench/procedures/test_stand.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/instruments/instrument_reader.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {

TestStand::TestStand(const std::vector<Settings>& crates, db::Database& database, std::function<void()> check)
    : settings_(crates.front()),
      database_(database),
      check_(std::move(check)),
      claims_(claimCrates(crates, {CrateRight::Control, CrateRight::Readout, CrateRight::Chips})) {
    if (const std::string& pulser = settings_.pulser.address; !pulser.empty() && pulser != "none") {
        claims_.emplace_back(instruments::canonicalName(instruments::parseAddress(pulser)),
                             "the pulser " + pulser);
    }
    std::vector<LabPlug> plugs;
    for (const Settings& crate : crates) {
        check_();
        const CrateUnderTest& tested = crates_.emplace_back(crate, *this);
        std::ranges::move(tested.digitizer().labPlugs(), std::back_inserter(plugs));
        if (tested.detector().emulated != cratesAreEmulated() ||
            tested.map().size() != crates_.front().map().size()) {
            throw InputError(
                fmt::format("crate {} has other channels than crate {}, or only one is emulated: test them apart, "
                            "with --crate",
                            crate.crate.number, settings_.crate.number));
        }
    }
    instruments_ = std::make_unique<Instruments>(settings_, database.connection().path(),
                                                 labAround(std::move(plugs), Lab::Work::Commissioning));
    if (instruments_->supply() != nullptr) {
        bias_ = std::make_unique<Bias>(*instruments_, settings_.supply);
    }
}

void TestStand::watch(bool now) {
    check_();
    if (const auto time = std::chrono::steady_clock::now(); biasVolts_ && bias_ && (now || time >= nextLook_)) {
        bias_->verify();
        nextLook_ = time + std::chrono::milliseconds(500);
    }
}

void TestStand::biasOn(const Settings::Supply& supply) {
    const double wanted = supply.biasVolts();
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

db::Conditions TestStand::conditions() {
    db::Conditions now =
        InstrumentReader(*instruments_, settings_, database_.connection().path()).poll().conditions;
    if (!bias_) {
        now.biasVolts = biasVolts_;
    }
    return now;
}

void TestStand::startPulser(const Settings& settings) {
    const instruments::PulseTrain train =
        pulseTrainOf(settings.pulser, settings.calo.usualPolarity(), selfTriggeredShape(settings).lengthNs());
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
