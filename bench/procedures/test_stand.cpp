#include "bench/procedures/test_stand.hpp"

#include <fmt/format.h>

#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

TestStand::TestStand(const std::vector<Settings>& crates, const Procedure& procedure, db::Database& database,
                     std::function<void()> check)
    : ofCrates_(crates), settings_(crates.front()), database_(database), check_(std::move(check)) {
    if (procedure.judgesChannels() || std::ranges::any_of(procedure.steps, &Step::takesRuns)) {
        openInstruments(procedure, openCrates(procedure));
    } else {
        const bool namesDevice = settings_.namesDigitizer() || !settings_.supply.address.empty();
        openInstruments(procedure, namesDevice ? std::make_unique<Lab>() : emptyEmulatedLab());
    }
}

std::unique_ptr<Lab> TestStand::openCrates(const Procedure& procedure) {
    claims_ = claimCrates(ofCrates_, {CrateRight::Control});
    readoutClaims_ = claimCrates(ofCrates_, {CrateRight::Readout, CrateRight::Chips});
    if (const std::string& pulser = settings_.pulser.address; !pulser.empty() && pulser != "none") {
        claims_.emplace_back(instruments::canonicalName(instruments::parseAddress(pulser)),
                             "the pulser " + pulser);
    }
    std::vector<LabPlug> plugs;
    for (const Settings& crate : ofCrates_) {
        check_();
        const CrateUnderTest& tested = crates_.emplace_back(crate, *this);
        std::ranges::move(tested.digitizer().labPlugs(), std::back_inserter(plugs));
        if (tested.detector().emulated != crates_.front().detector().emulated ||
            tested.map().size() != crates_.front().map().size()) {
            throw InputError(
                fmt::format("crate {} has other channels than crate {}, or only one is emulated: test them apart, "
                            "with --crate",
                            crate.crate.number, settings_.crate.number));
        }
    }
    const bool onlyScans =
        std::ranges::all_of(procedure.steps, [](const Step& step) { return step.measure == nullptr; });
    return labAround(std::move(plugs), onlyScans ? Lab::Work::Run : Lab::Work::Commissioning);
}

void TestStand::openInstruments(const Procedure& procedure, std::unique_ptr<Lab> lab) {
    const std::set<std::string> axes = procedure.sectionsChanged("stage");
    const std::set<std::string> supplies = procedure.sectionsChanged("bias");
    const std::set<std::string> devices = procedure.sectionsChanged("device");
    if (settings_.slow.further == Switch::Off && axes.size() + supplies.size() + devices.size() > 0) {
        throw InputError(
            "the procedure moves a stage, or sets a further supply or a device, so slow.further_instruments must "
            "be on");
    }
    for (const std::string& name : devices) {
        const std::string address = settings_.sections.named<OwnDeviceSettings>()[name].address;
        if (address.empty()) {
            throw InputError(
                fmt::format("the procedure sets the device {0}, which has no address: set "
                            "device.{0}.address, or pass the device to beambench.Bench()",
                            name));
        }
        claims_.emplace_back(instruments::canonicalName(instruments::parseAddress(address)), "the device " + name);
    }
    // An axis that the settings do not describe is the lab's own, or else is moved by hand.
    for (const std::string& name : axes) {
        if (!settings_.sections.named<AxisSettings>().contains(name)) {
            applyAssignment(settings_, fmt::format("stage.{}.address=none", name));
        } else if (!settings_.sections.named<AxisSettings>().at(name).address.empty()) {
            continue;
        }
        for (const std::string& assignment : lab->startAxis(name, settings_.emulator)) {
            applyAssignment(settings_, assignment);
        }
    }
    const std::filesystem::path& database = database_.connection().path();
    instruments_ = std::make_unique<Instruments>(settings_, database, std::move(lab));
    if (instruments_->supply() != nullptr) {
        supplies_.try_emplace("", *instruments_, settings_.supply, database);
    }
    for (const std::string& name : supplies) {
        const Instruments::Further& own = instruments_->furtherSupplies().at(name);
        supplies_.try_emplace(name, *own.devices, own.settings.supply, database);
    }
}

db::Places TestStand::places() const {
    return {settings_.crate.number, static_cast<std::uint32_t>(ofCrates_.size()),
            crates_.empty() ? 1 : static_cast<std::uint32_t>(crates_.front().map().size())};
}

bool TestStand::resultsAreEmulated() const {
    // The supply is asked first, so that one that does not answer keeps the procedure from beginning.
    return (hasSupply() && describeInstrument(*instruments_->supply()).emulated) ||
           (!crates_.empty() && crates_.front().detector().emulated);
}

void TestStand::lendCrates() {
    for (const CrateUnderTest& tested : crates_) {
        tested.digitizer().release();
    }
    readoutClaims_.clear();
    areCratesLent_ = true;
}

void TestStand::takeCratesBack() {
    if (areCratesLent_) {
        readoutClaims_ = claimCrates(ofCrates_, {CrateRight::Readout, CrateRight::Chips});
        areCratesLent_ = false;
        for (const CrateUnderTest& tested : crates_) {
            tested.digitizer().configure(database_);
            tested.restoreOffsets();
        }
    }
}

void TestStand::watch(bool now) {
    check_();
    if (const auto time = std::chrono::steady_clock::now(); now || time >= nextLook_) {
        for (auto& [name, supply] : supplies_) {
            supply.verify();
        }
        nextLook_ = time + std::chrono::milliseconds(500);
    }
}

void TestStand::biasOn(const Settings::Supply& supply) {
    if (hasSupply()) {
        lab().biasIsAt(supplies_.at("").rampTo(supply, check_));
    } else {
        lab().biasIsAt(voltsByHand_.emplace(instruments_->workingBias(supply)));
    }
}

void TestStand::biasOff() {
    voltsByHand_.reset();
    for (auto& [name, supply] : supplies_) {
        supply.rampDown();
    }
    lab().biasIsAt(0);
}

InstrumentReader::Poll TestStand::readInstruments() {
    InstrumentReader::Poll now =
        InstrumentReader(*instruments_, settings_.slow, database_.connection().path()).poll();
    if (!hasSupply()) {
        now.conditions.biasVolts = voltsByHand_;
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
