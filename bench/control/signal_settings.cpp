#include "bench/control/signal_settings.hpp"

#include <fmt/format.h>

#include "bench/pipeline/pulse_survey.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

constexpr std::uint64_t kSurveyedEvents = 300;
constexpr std::uint64_t kSurveyedSamples = std::uint64_t{1} << 28;
constexpr double kSurveyedSeconds = 5;
constexpr double kThresholdInNoises = 6;

/// Returns the number of events that it has looked at.
std::uint64_t surveyPulses(Source& source, PulseSurvey& survey, const std::function<bool()>& isCancelled) {
    const SourceInfo& info = source.info();
    std::vector<std::byte> room;
    const wire::Reserve reserve = [&](std::size_t bytes) {
        room.resize(std::max(room.size(), bytes));
        return std::span(room).first(bytes);
    };
    std::vector<std::span<const std::int16_t>> channels(info.map.size());
    std::uint64_t events = 0;
    source.read(reserve, [&](const RawEvent& event) {
        if (event.crate) {
            event.crate->swapBigEndianSamples();
        }
        for (std::uint32_t waveform = 0; waveform < event.fills; ++waveform, ++events) {
            survey.add(locateFill(info, event, waveform, channels));
        }
        if (events * info.samples * channels.size() > kSurveyedSamples || isCancelled()) {
            source.stop();
        }
    });
    if (isCancelled()) {
        throw InputError("it was cancelled");
    }
    return events;
}

/// No gate is made shorter than the default, which the fit of a template relies on.
std::vector<std::string> gatesFor(const PulseSurvey::Lengths& lengths) {
    const calo::Config usual;
    return {fmt::format("calo.presamples={}", std::max(usual.presamples, lengths.start + 2)),
            fmt::format("calo.postsamples={}", std::max(usual.postsamples, lengths.end - lengths.half)),
            fmt::format("peaks.short_samples={}", lengths.half),
            fmt::format("peaks.long_samples={}", lengths.end)};
}

/// `section` is what the name of a channel's section starts with.
Report describeSurvey(const PulseSurvey& survey, const PulseSurvey::Lengths& lengths, const SourceInfo& info,
                      const std::string& section) {
    const std::vector<PulseSurvey::Channel> channels = survey.channels();
    const auto going = [&](bool down) {
        return std::ranges::count_if(channels,
                                     [&](const auto& own) { return own.pulses > 0 && own.goesDown == down; });
    };
    const bool mostGoDown = going(true) > going(false);
    std::vector<std::string> assignments = gatesFor(lengths);
    Report::Rows rows;
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const PulseSurvey::Channel& own = channels[c];
        if (!own.noise) {
            continue;
        }
        const db::SampleScale scale = info.scaleOf(c);
        const char* polarity = (own.pulses > 0 ? own.goesDown : mostGoDown) ? "negative" : "positive";
        const double threshold = std::ceil(kThresholdInNoises * *own.noise) * scale.step;
        assignments.push_back(fmt::format("{}{}.polarity={}", section, c, polarity));
        assignments.push_back(fmt::format("{}{}.threshold={:.4g}", section, c, threshold));
        Report& row = rows.emplace_back().add("channel", c).add("pulses", own.pulses).add("polarity", polarity);
        row.add("noise", *own.noise * scale.step).add("threshold", threshold).add("unit", scale.unitName());
    }
    Report report;
    report.add("set", assignments).addRows("channels", rows);
    report.setText(fmt::format("{}These options give that to `run` or `process`:\n--set {}\n",
                               Report().addRows("channels", rows).toText(), fmt::join(assignments, " --set ")));
    return report;
}

}  // namespace

Report chooseSignalSettings(const RunRequest& request, std::optional<std::uint32_t> crate,
                            const std::function<bool()>& isCancelled) {
    const Settings all = withSeed(loadSettings(request.setup.settingsFile, request.setup.assignments));
    const Settings settings = request.replay.empty() ? eachCrate(all, crate).front() : all;
    std::vector<Claim> claims;
    std::unique_ptr<Source> source;
    if (request.replay.empty()) {
        claims = claimCrates({&settings, 1}, {CrateRight::Control, CrateRight::Readout});
        db::Database database(request.setup.database);
        source = openLiveSource(settings, {.triggers = kSurveyedEvents, .seconds = kSurveyedSeconds}, database,
                                isCancelled);
    } else {
        RunRequest first = request;
        first.fills = kSurveyedEvents;
        source = openRecording(settings, first, isCancelled);
    }
    const SourceInfo& info = source->info();
    if (info.samples == 0) {
        throw InputError("these data have hits, and no waveforms to choose thresholds and gates for");
    }
    PulseSurvey survey(info.map.size(), withFindingsOf(info, settings).calo.engine.pedestalSamples);
    const std::uint64_t events = surveyPulses(*source, survey, isCancelled);
    const std::optional<PulseSurvey::Lengths> lengths = survey.lengths();
    if (!lengths) {
        throw InputError(fmt::format(
            "no pulse stands clear of the noise in {} events: check the bias, the cables and the trigger",
            events));
    }
    const std::string section =
        all.experiment.crates > 1 ? fmt::format("channel.{}:", settings.crate.number) : "channel.";
    return describeSurvey(survey, *lengths, info, section).add("events", events);
}

}  // namespace beambench::bench
