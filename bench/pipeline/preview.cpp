#include "bench/pipeline/preview.hpp"

#include <numeric>

#include "bench/peaks/peak_rules.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {

Preview::Preview(Settings settings, RunRequest request, const std::function<bool()>& isCancelled)
    : settings_(std::move(settings)) {
    const MutedLog muted;
    // Some files are read through as they are opened, so the first look is a short one.
    constexpr std::uint64_t kFirstFills = 2000;
    const std::optional<std::uint64_t> wanted = request.fills;
    request.fills = std::min(wanted.value_or(kFirstFills), kFirstFills);
    if (read(request, isCancelled) && fills_.empty() && request.fills != wanted) {
        request.fills = wanted;
        read(request, isCancelled);
    }
    applyPolarity(config_);
}

bool Preview::read(const RunRequest& request, const std::function<bool()>& isCancelled) {
    constexpr std::size_t kMostKeptFills = 300;
    constexpr std::size_t kMostKeptSamples = std::size_t{1} << 24;
    constexpr std::size_t kMostSamples = std::size_t{1} << 28;
    const std::unique_ptr<Recording> recording = openRecording(settings_, request, isCancelled);
    const SourceInfo& info = recording->info();
    scale_ = info.scale;
    config_ = withChannelScales(engineConfigOf(settings_, info.map, info.samples, info.scale), info);
    PolarityVote& vote = vote_.emplace(config_, info.baselineShowsPolarity());
    SignalSurvey& survey = survey_.emplace(config_);

    std::vector<std::byte> room;
    const wire::Reserve reserve = [&](std::size_t bytes) {
        room.resize(bytes);
        return std::span(room);
    };
    std::vector<std::span<const std::int16_t>> channels(info.map.size());
    const std::size_t fillSamples = info.map.size() * info.samples;
    const auto hasEnough = [&] {
        return fills_.size() >= kMostKeptFills || fills_.size() * fillSamples >= kMostKeptSamples;
    };
    std::uint64_t fills = 0;
    while (!(hasEnough() && vote.isSettled()) && !(vote.hasVotes() && fills * fillSamples > kMostSamples) &&
           !(isCancelled && isCancelled())) {
        const std::optional<RawEvent> event = recording->next(reserve);
        if (!event) {
            return fills == request.fills;
        }
        if (event->crate) {
            event->crate->swapBigEndianSamples();
        }
        for (std::uint32_t waveform = 0; waveform < event->fills; ++waveform, ++fills) {
            const calo::Fill fill = locateFill(info, *event, waveform, channels);
            if (!event->crate) {
                survey.add(fill);
            }
            if (vote.add(fill) && !hasEnough()) {
                std::ranges::transform(channels, std::back_inserter(fills_.emplace_back()),
                                       [](auto samples) { return std::vector(samples.begin(), samples.end()); });
            }
        }
    }
    return false;
}

void Preview::applyPolarity(calo::Config& config) const {
    if (vote_ && settings_.calo.polarity == Settings::Calo::Polarity::Auto) {
        vote_->applyTo(config);
    }
}

std::optional<double> Preview::decayOf(std::size_t channel, std::uint32_t settleSamples) const {
    const int sign = signOf(config_.polarityOf(channel));
    std::vector<double> rates;
    for (const auto& fill : fills_) {
        const std::span<const std::int16_t> samples = fill[channel];
        if (samples.size() < config_.pedestalSamples) {
            continue;
        }
        const auto window = samples.first(config_.pedestalSamples);
        const double pedestal = std::accumulate(window.begin(), window.end(), 0.0) / config_.pedestalSamples;
        const double height =
            sign > 0 ? std::ranges::max(samples) - pedestal : pedestal - std::ranges::min(samples);
        const double rate =
            peaks::decayRateOf({.samples = samples, .pedestal = pedestal, .sign = sign}, settleSamples);
        if (height > config_.channels[channel].threshold.value_or(config_.threshold) && std::isfinite(rate)) {
            rates.push_back(rate);
        }
    }
    constexpr double kSlowestRate = 1e-12;
    const double rate = signal::median(rates);
    return rates.empty() ? std::nullopt : std::optional(rate > kSlowestRate ? 1 / rate : 0);
}

void Preview::settlePeakRules(const Detector& detector, db::RunConstants& constants) const {
    if (!survey_ || settings_.sections.get<PeakSettings>().measure == Switch::Off) {
        return;
    }
    // A run that is processed again keeps the thresholds that it had.
    const bool findsThresholds = settings_.hasDefaultThreshold() && detector.recorded.channels.empty();
    const std::vector<std::optional<double>> thresholds = survey_->betterThresholds();
    const std::vector<PeakChoices> choices = peakChoicesOf(settings_, config_.channels.size());
    for (std::size_t c = 0; c < choices.size(); ++c) {
        db::ChannelConstants& found = constants.channels.at(c);
        if (const std::optional<double>& counts = thresholds[c];
            counts && findsThresholds && choices[c].threshold < 0) {
            found.peakThreshold = *counts * detector.scaleOf(c).step;
        }
        if (choices[c].filter == PeakChoices::Filter::Trapezoid && choices[c].decaySamples < 0) {
            found.decaySamples = decayOf(c, static_cast<std::uint32_t>(choices[c].flatSamples));
        }
    }
}

std::vector<std::uint32_t> Preview::misfits(const db::RunConstants& constants, double leastShare) const {
    if (constants.templates.empty() || fills_.empty()) {
        return {};
    }
    Settings fitting = settings_;
    fitting.pulses.fit = Switch::On;
    const calo::Config config = withTemplates(config_, fitting.pulses, constants, scale_);
    const std::unique_ptr<calo::Engine> engine = calo::makeEngine(config, Backend::Cpu);
    TemplateCheck check(config);
    for (const auto& fill : fills_) {
        const std::vector<std::span<const std::int16_t>> channels(fill.begin(), fill.end());
        check.add(engine->process({channels}));
    }
    return check.misfits(1, leastShare);
}

}  // namespace beambench::bench
