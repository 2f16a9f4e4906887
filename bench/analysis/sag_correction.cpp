#include "bench/analysis/sag_correction.hpp"

#include <fmt/core.h>

#include "bench/calibration/gain_drifts.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"

namespace beambench::bench {
namespace {

/// Takes each fill's pulses from another reconstruction, and clusters them again.
struct Reclusterer {
    db::Reconstruct first;
    std::map<unsigned, calo::Clusterer> clusterers;  ///< by crate

    std::optional<db::Reconstruction> operator()(const db::BankReader& banks) {
        std::optional<db::Reconstruction> found = first(banks);
        if (const auto own = clusterers.find(banks.crate()); found && own != clusterers.end()) {
            std::vector<calo::Pulse> room;
            const std::span<const calo::Positron> positrons =
                own->second.cluster(withoutDrifts(found->pulses, driftsOf(banks), room));
            found->positrons.assign(positrons.begin(), positrons.end());
            found->hadLaser = !own->second.laserShots().empty();
        }
        return found;
    }
};

std::map<unsigned, calo::MeasuredSag> measureSags(const StoredRun& run, Reclusterer& recluster) {
    std::map<unsigned, calo::SagMeter> meters;
    for (const auto& [crate, clusterer] : recluster.clusterers) {
        meters.try_emplace(crate, run.header.crate(crate).map.size(), run.settings.beam.injectionSample);
    }
    // A fill gets the same energies whichever subrun the caller starts from. StoredRun::forEachFill is not used,
    // since it would warn of damage, which the caller's own pass does again.
    db::RunReader reader(db::earliestSubrunOf(run.path));
    while (const auto event = reader.next()) {
        for (auto& [crate, meter] : meters) {
            const db::BankReader banks(reader.file(), *event, crate);
            const std::optional<db::EventInfo> info = banks.info();
            if (info && info->fill >= 0 && info->damage == 0 && recluster(banks)) {
                for (const std::vector<calo::Pulse>& shot : recluster.clusterers.at(crate).laserShots()) {
                    meter.add(shot);
                }
            }
        }
    }
    std::map<unsigned, calo::MeasuredSag> sags;
    for (const auto& [crate, meter] : meters) {
        sags.emplace(crate, meter.measure());
    }
    return sags;
}

std::string whyNoSag(const calo::MeasuredSag& measured) {
    if (measured.pulses == 0) {
        return "no laser shot within a fill could be used. A shot needs fitted pulses above 50 MeV in two thirds "
               "of the channels, and they must not saturate the ADC";
    }
    return fmt::format(
        "the {} within fills show no sag by four standard errors. A smaller sag needs a longer run, or a lower "
        "beam.in_fill_laser_every",
        counted(measured.pulses, "laser pulse", "laser pulses"));
}

}  // namespace

void followInFillLaser(const StoredRun& run, const Settings::Pulses& pulses, Switch correction,
                       Reconstructor& reconstructor) {
    Reclusterer recluster{std::move(reconstructor.reconstruct), {}};
    for (const db::CrateEntry& crate : db::cratesOf(reconstructor.header)) {
        if (!crate.hasOnlyHits && !crate.constants.channels.empty()) {
            calo::Clusterer clusterer = makeClusterer(pulses, run.ofCrate(crate.number).detector, crate.constants);
            clusterer.expectLaser();
            recluster.clusterers.emplace(crate.number, std::move(clusterer));
        }
    }
    if (correction == Switch::On) {
        reconstructor.sags = measureSags(run, recluster);
    }
    for (const auto& [crate, measured] : reconstructor.sags) {
        if (measured.sag) {
            recluster.clusterers.at(crate).correct(*measured.sag);
        } else {
            logWarning(reconstructor.warnings.emplace_back(
                fmt::format("{}: the energies of crate {} are not corrected for a sag of the gains: {}",
                            run.path.string(), crate, whyNoSag(measured))));
        }
    }
    reconstructor.reconstruct = std::move(recluster);
}

}  // namespace beambench::bench
