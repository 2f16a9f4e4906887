#include "bench/pipeline/tuning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bench/pipeline/preview.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

/// The detectors that have templates in force, named as in their sensors' names. The one learnt last comes first.
std::vector<std::string> detectorsWithTemplates(const Settings::Calib& calib, db::Database& database) {
    std::map<std::string, std::int64_t> newest;
    for (const auto& [sensor, constant] :
         db::Calibrations(database).inForce("template", {calib.tag, false, db::utcNow()})) {
        if (const std::size_t place = sensor.rfind(":x"); place != std::string::npos) {
            std::int64_t& set = newest[sensor.substr(0, place)];
            set = std::max(set, constant.set);
        }
    }
    std::vector<std::string> names;
    std::ranges::transform(newest, std::back_inserter(names), [](const auto& entry) { return entry.first; });
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return newest.at(name); });
    return names;
}

bool lacksATemplate(const db::RunConstants& constants) {
    return std::ranges::any_of(constants.channels,
                               [](const db::ChannelConstants& own) { return !own.pulseTemplate; });
}

/// A file's name says little of its detector: every WaveDump file is a wave0.dat. So the pulses' shape decides.
class DetectorSearch {
public:
    DetectorSearch(const Settings& settings, const Detector& detector, const Preview& preview,
                   db::Database& database)
        : settings_(settings),
          detector_(detector),
          preview_(preview),
          database_(database),
          known_(detectorsWithTemplates(settings.calib, database)) {}

    /// The constants of the detector that has the file's name. If its templates show that it is another detector,
    /// a number is added to the name.
    [[nodiscard]] db::RunConstants ownConstants() const {
        for (int number = 1;; ++number) {
            const std::string name =
                number == 1 ? detector_.detector : fmt::format("{}-{}", detector_.detector, number);
            db::RunConstants constants = constantsOf(name);
            if (std::ranges::count(known_, name) == 0 ||
                2 * preview_.misfits(constants).size() <= constants.channels.size()) {
                return constants;
            }
        }
    }

    /// Gives `constants` the templates of another file's detector, if those fit every channel well. Gains stay as
    /// they are, since a pulse's shape says nothing of them.
    void borrowTemplates(db::RunConstants& constants) const {
        constexpr double kWell = 0.5;
        constexpr std::size_t kMostTried = 20;
        for (const std::string& name : std::span(known_).first(std::min(known_.size(), kMostTried))) {
            const db::RunConstants other = constantsOf(name);
            if (lacksATemplate(other) || !preview_.misfits(other, kWell).empty()) {
                continue;
            }
            logInfo(fmt::format("the pulses have the shape of those of {}, so its templates are used", name));
            const auto inForce =
                db::Calibrations(database_).inForce("template", {settings_.calib.tag, false, db::utcNow()});
            constants.templates = other.templates;
            constants.misfits.clear();
            for (std::size_t c = 0; c < constants.channels.size(); ++c) {
                constants.channels[c].pulseTemplate = other.channels[c].pulseTemplate;
                const auto stored = inForce.find(other.channels[c].sensor);
                if (stored != inForce.end() && std::ranges::count(constants.sets, stored->second.set) == 0) {
                    constants.sets.push_back(stored->second.set);
                }
            }
            return;
        }
    }

private:
    [[nodiscard]] db::RunConstants constantsOf(const std::string& detector) const {
        Detector named = detector_;
        named.detector = detector;
        return constantsFor(settings_, named, &database_);
    }

    const Settings& settings_;
    const Detector& detector_;
    const Preview& preview_;
    db::Database& database_;
    std::vector<std::string> known_;
};

db::RunConstants constantsThatFit(const SourceInfo& source, const Settings& settings, const Preview& preview,
                                  db::Database& database) {
    const bool isUnnamed = !source.detector.empty() && settings.calib.detector.empty() &&
                           settings.pulses.shape.empty() && settings.calib.use != CalibrationUse::None;
    const std::optional<DetectorSearch> search =
        isUnnamed ? std::make_optional<DetectorSearch>(settings, source, preview, database) : std::nullopt;
    db::RunConstants constants = search ? search->ownConstants() : constantsFor(settings, source, &database);
    // A run that is repeated keeps the templates that it had.
    if (settings.pulses.fit == Switch::On &&
        !(usesRecorded(settings.calib, source) && settings.pulses.shape.empty())) {
        leaveOutTemplates(preview.misfits(constants), constants);
        if (search && constants.templates.empty() && preview.hasPulses()) {
            search->borrowTemplates(constants);
        }
    }
    return constants;
}

}  // namespace

Tuning tuneTo(const SourceInfo& source, const Settings& settings, const RunRequest& request,
              db::Database& database, const std::function<bool()>& isCancelled) {
    Tuning tuning{
        .config = withChannelScales(engineConfigOf(settings, source.map, source.samples, source.scale), source)};
    if (source.samples == 0) {
        tuning.constants = constantsFor(settings, source, &database);
    } else if (request.replay.empty()) {
        tuning.constants = constantsFor(settings, source, &database);
        if (settings.calo.polarity == Settings::Calo::Polarity::Auto) {
            tuning.vote.emplace(tuning.config, source.baselineShowsPolarity());
        }
        tuning.checksTemplates = true;
    } else {
        const Preview preview(settings, request, isCancelled);
        preview.applyPolarity(tuning.config);
        tuning.constants = constantsThatFit(source, settings, preview, database);
        preview.settlePeakRules(source, tuning.constants);
    }
    tuning.config = withTemplates(tuning.config, settings.pulses, tuning.constants, source.scale);
    for (std::size_t c = 0; c < tuning.config.channels.size(); ++c) {
        tuning.config.channels[c].masked = tuning.config.channels[c].masked || tuning.constants.channels[c].masked;
    }
    return tuning;
}

}  // namespace beambench::bench
