// The measurement "dark_counts": each SiPM's gain, dark rate and crosstalk, from records that were triggered at
// random in the dark. Only pulses that come after a quiet time count, which leaves the afterpulses out.

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/analysis/stored_peaks.hpp"
#include "bench/histograms/event_reader.hpp"
#include "bench/scans/point_fits.hpp"
#include "bench/scans/step_histogram.hpp"

namespace beambench::bench {
namespace {

constexpr double kQuietNs = 300;
/// A pulse that starts this close to the end of its record may be cut off.
constexpr double kRecordEndNs = 50;
/// Noise lifts the highest sample of a small pulse more than that of a large one, by about this share of its rms.
constexpr double kNoiseLift = 0.1;

struct DarkChannel {
    double halfCell = 0;  ///< a lower peak is noise, or the first afterpulse of a cell that has not recovered
    double lowest = HUGE_VAL;
    double counts = 0;
    double multiples = 0;  ///< the counts of more than one cell
    double quietNs = 0;    ///< the time in which a pulse would have been counted
    double lastNs = 0;
};

class DarkRun {
public:
    explicit DarkRun(const PointRun& point)
        : run_(point.file),
          peaks_(run_, point.settings),
          data_(dataChannelsOf(peaks_.header, peaks_.settings)),
          lengthNs_((run_.header.samples * peaks_.header.sampleNs.value_or(NAN)) - kRecordEndNs) {}

    [[nodiscard]] const DataChannels& data() const { return data_; }

    /// Counts the peaks that come after a quiet time, and hands each event on with only those. Returns whether all
    /// undamaged events had their peaks stored.
    bool count(std::vector<DarkChannel>& channels, const std::function<void(const SeenEvent&)>& visit) const {
        db::RunReader files(run_.path);
        EventReader events(peaks_.header, {.rework = {.makeTable = peaks_.makeTable}});
        SeenEvent event;
        while (const std::optional<db::midas::Event> stored = files.next()) {
            if (!events.read(files.file().path(), *stored, event)) {
                continue;
            }
            std::erase_if(event.peaks,
                          [&](const SeenEvent::Peak& own) { return !admit(own.row, channels[own.index]); });
            for (std::size_t c = 0; c < channels.size(); ++c) {
                const double restNs = lengthNs_ - std::exchange(channels[c].lastNs, 0) - kQuietNs;
                channels[c].quietNs += event.lacking[data_[c].crate] ? 0 : std::max(restNs, 0.0);
            }
            visit(event);
        }
        return events.leftOut() <= events.fills() / 100;
    }

private:
    [[nodiscard]] bool admit(const PeakRow& peak, DarkChannel& channel) const {
        channel.lowest = std::min<double>(channel.lowest, peak.height);
        if (peak.height < channel.halfCell || !(peak.timeNs < lengthNs_)) {
            return false;
        }
        const double quietNs = peak.timeNs - std::exchange(channel.lastNs, peak.timeNs) - kQuietNs;
        channel.quietNs += std::max(quietNs, 0.0);
        channel.counts += quietNs > 0 ? 1 : 0;
        channel.multiples += quietNs > 0 && peak.height > 3 * channel.halfCell ? 1 : 0;
        return quietNs > 0;
    }

    StoredRun run_;
    StoredPeaks peaks_;
    DataChannels data_;
    double lengthNs_;
};

std::vector<Histogram> fittedSpectra(const DarkRun& run) {
    HistogramSettings spectrum{.x = "height", .perChannel = Switch::On};
    spectrum.fit = static_cast<HistogramSettings::Fit>(1 + static_cast<int>(fitting::Shape::Photoelectrons));
    Filler filler(stepDefinition(spectrum), run.data(), Filler::Limits::None);
    std::vector<DarkChannel> channels(run.data().size());
    std::ignore = run.count(channels, [&](const SeenEvent& event) { filler.fill(event); });
    std::vector<Histogram> spectra;
    std::ranges::transform(filler.counted(), std::back_inserter(spectra), fitted);
    return spectra;
}

void measureDarkCounts(const PointRun& source, db::ScanPoint& point) {
    const DarkRun run(source);
    std::vector<db::Observation> spectra;
    std::vector<DarkChannel> channels;
    for (const Histogram& spectrum : fittedSpectra(run)) {
        channels.push_back({valueIn(spectra.emplace_back(observationOf(spectrum, {})).values, "fit_gain") / 2});
    }
    const bool isWhole = run.count(channels, [](const SeenEvent& /*event*/) {});
    for (const std::uint32_t place : source.places) {
        const db::Observation& spectrum = spectra.at(place);
        const double noise = valueIn(spectrum.values, "fit_noise");
        const Measured gain{valueIn(spectrum.values, "fit_gain"),
                            std::hypot(valueIn(spectrum.values, "fit_gain_error"), kNoiseLift * noise)};
        const DarkChannel& own = channels.at(place);
        db::Observation& seen = point.channels[place] = {
            {{"gain", NAN}, {"dark_rate", NAN}, {"crosstalk", NAN}}, spectrum.note, spectrum.curve};
        if (!isWhole) {
            seen.note = "many events are damaged, or have too many peaks to store: take shorter records";
        } else if (own.lowest > gain.value - (2 * noise)) {
            seen.note = "the threshold cuts into the peak of one cell: lower calo.threshold";
        } else if (seen.note.empty()) {
            enter(seen.values, "gain", gain);
            const double share = own.multiples / own.counts;
            enter(seen.values, "crosstalk", {100 * share, 100 * std::sqrt(share * (1 - share) / own.counts)});
            enter(seen.values, "dark_rate",
                  {1e6 * own.counts / own.quietNs, 1e6 * std::sqrt(own.counts) / own.quietNs});
        }
    }
    averageChannels(point);
}

/// The results are those of the last point, as are the constants that a step stores.
Conclusion concludeDarkCounts(std::span<const db::Quantities> points) {
    Conclusion found;
    for (const auto& [quantity, result] : {std::pair<std::string, std::string>{"gain", "gain_counts"},
                                           {"dark_rate", "dark_rate_khz"},
                                           {"crosstalk", "crosstalk_percent"}}) {
        enter(found.results, result,
              {valueIn(points.back(), quantity), valueIn(points.back(), quantity + "_error")});
    }
    found.failure = std::isnan(found.results["gain_counts"]) ? "no channel shows single cells" : "";
    return found;
}

}  // namespace

ScanMeasure darkCountMeasure() {
    return {.name = "dark_counts",
            .measure = measureDarkCounts,
            .conclude = concludeDarkCounts,
            .quantities = {{"gain", "counts"}, {"dark_rate", "kHz"}, {"crosstalk", "%"}},
            .results = {{"gain_counts"}, {"dark_rate_khz"}, {"crosstalk_percent"}},
            .isPerChannel = true,
            .curves = {"The channels' dark counts", "height (counts)", "pulses", {}, true}};
}

}  // namespace beambench::bench
