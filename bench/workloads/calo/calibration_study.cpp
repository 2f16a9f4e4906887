#include "bench/workloads/calo/calibration_study.hpp"

#include "bench/emulation/emulation.hpp"
#include "bench/settings/crates.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

namespace {

using Differences = std::map<std::string, std::vector<double>>;

void addDifferences(const Settings& settings, db::Database& database, Differences& differences) {
    const emulator::CrateDetector detector = makeDetector(settings);
    const std::vector<std::string> sensors =
        sensorsOf(settings.calib, settings.crate, emulatedDetector(settings.crate));
    std::map<std::string_view, db::ConstantsByPart> inForce;
    for (const db::CalibrationKind& kind : db::kCalibrationKinds) {
        inForce[kind.name] =
            db::Calibrations(database).inForce(kind.name, {settings.calib.tag, true, db::utcNow()});
    }
    const auto stored = [&](std::string_view kind, const std::string& part, double otherwise = NAN) {
        return inForce[kind].contains(part) ? inForce[kind][part].value : otherwise;
    };
    Moments delays;
    for (std::size_t c = 0; c < sensors.size(); ++c) {
        constexpr double kPowerUp = wire::wfd5::offset_dac::kPowerUpCode;
        const emulator::ChannelTruth& truth = detector.truth(c);
        const std::string input = inputName(emulator::boardSerial(settings.crate.number, detector.map()[c].slot),
                                            detector.map()[c].channel);
        const double pedestal =
            truth.pedestal + (truth.countsPerDacStep * (kPowerUp - stored("offset_dac", input, kPowerUp)));
        differences["pedestal_counts"].push_back(stored("pedestal", input) - pedestal);
        differences["noise_percent"].push_back(
            100 * (stored("noise", input) / std::sqrt((truth.noise * truth.noise) + (1.0 / 12)) - 1));
        differences["gain_percent"].push_back(100 * (stored("gain", sensors[c]) / std::abs(truth.gain) - 1));
        differences["breakdown_volts"].push_back(stored("breakdown", sensors[c]) - truth.breakdownVolts);
        if (const double ps = 1000 * (stored("delay", sensors[c]) - truth.delayNs); !std::isnan(ps)) {
            differences["delay_ps"].push_back(ps);
            delays.add(ps);
        }
    }
    for (double& ps : std::span(differences["delay_ps"]).last(delays.count())) {
        ps -= delays.mean();
    }
}

}  // namespace

std::map<std::string, Misses> studyCalibration(const Settings& settings, db::Database& database) {
    Differences differences;
    for (const Settings& crate : eachCrate(settings)) {
        addDifferences(crate, database, differences);
    }
    std::map<std::string, Misses> study;
    for (auto& [name, values] : differences) {
        std::erase_if(values, [](double value) { return std::isnan(value); });

        Misses& misses = study[name];
        for (const double miss : values) {
            misses.all.add(miss);
            misses.worst = std::max(misses.worst, std::abs(miss));
        }
    }
    return study;
}

}  // namespace beambench::bench
