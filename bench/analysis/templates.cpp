#include "bench/analysis/templates.hpp"

#include <algorithm>

#include "db/io/csv_writer.hpp"
#include "db/report/page.hpp"
#include "engine/calo/pulses/curve.hpp"
#include "engine/parallel.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kEnoughPulses = 2000;
constexpr std::size_t kEnoughSamples = 2'000'000;
constexpr std::int64_t kMostFills = 5000;

struct Trace {
    std::uint32_t channel;
    std::uint32_t firstSample;
    std::span<const std::int16_t> samples;
};

/// Returns the island traces that have a sample over their channel's threshold, and no pulse in the pedestal
/// window.
std::vector<Trace> tracesWithPulses(const calo::Config& config, const calo::Result& result) {
    std::vector<Trace> traces;
    for (const calo::Island& island : result.islands) {
        for (std::size_t k = 0; k < island.channelCount; ++k) {
            const Trace trace{result.channelsOf(island)[k], island.firstSample,
                              result.samplesOf(island).subspan(k * island.length, island.length)};
            const calo::Channel& channel = config.channels[trace.channel];
            const calo::ChannelSummary& summary = result.channels[trace.channel];
            const auto [least, most] = std::ranges::minmax(trace.samples);
            const double pedestal = summary.pedestal(config.pedestalSamples);
            const double height =
                config.polarityOf(trace.channel) == calo::Polarity::Positive ? most - pedestal : pedestal - least;
            if (height > channel.threshold.value_or(config.threshold) && least > config.adcMin &&
                most < config.adcMax && !channel.masked &&
                (summary.flags & (calo::kAbsent | calo::kPulseInPedestal)) == 0) {
                traces.push_back(trace);
            }
        }
    }
    return traces;
}

struct Collection {
    std::vector<std::vector<double>> traces;
    std::size_t samples = 0;
    Moments variances;

    [[nodiscard]] bool isFull() const { return traces.size() >= kEnoughPulses || samples >= kEnoughSamples; }
};

/// Returns the number of fills that it read.
std::int64_t collect(const StoredRun& run, std::vector<Collection>& channels) {
    const calo::Config& config = run.config;
    std::int64_t fills = 0;
    run.forEachFill([&](std::int64_t /*fill*/, const db::BankReader& banks) {
        const db::StoredResult stored = banks.result(channels.size()).value_or(db::StoredResult{});
        for (const Trace& trace : tracesWithPulses(config, stored.view())) {
            if (Collection& channel = channels[trace.channel]; !channel.isFull()) {
                const calo::ChannelSummary& summary = stored.channels[trace.channel];
                std::ranges::transform(trace.samples, std::back_inserter(channel.traces.emplace_back()),
                                       [&](double raw) {
                                           return signOf(config.polarityOf(trace.channel)) *
                                                  (raw - summary.pedestal(config.pedestalSamples));
                                       });
                channel.samples += trace.samples.size();
                channel.variances.add(summary.variance(config.pedestalSamples));
            }
        }
        return ++fills < kMostFills && !std::ranges::all_of(channels, &Collection::isFull);
    });
    return fills;
}

void compare(const Trace& trace, std::span<const calo::Pulse> pulses, const StoredRun& run,
             const calo::Curve& curve, std::int64_t fill, ChannelTemplate& channel) {
    const double step = run.header.scale.step;
    constexpr std::size_t kExampleSamples = 3000;
    const calo::Pulse& highest = *std::ranges::max_element(pulses, {}, &calo::Pulse::height);
    const bool isExample = channel.examples.size() < kExampleSamples;
    channel.heights.add(step * highest.height);
    for (std::uint32_t i = 0; i < trace.samples.size(); ++i) {
        ResidualSample at{
            fill, trace.firstSample + i, trace.firstSample + i - highest.time(), step * highest.height,
            step * signOf(run.config.polarityOf(trace.channel)) * (trace.samples[i] - double{highest.pedestal})};
        if (at.fromPeak < -curve.before() || at.fromPeak > curve.after()) {
            continue;
        }
        for (const calo::Pulse& pulse : pulses) {
            at.model += step * pulse.height * curve.at(at.sample - pulse.time());
        }
        channel.residuals.add(at.value - at.model);
        if (isExample && i % (trace.samples.size() / 100 + 1) == 0) {
            channel.examples.push_back(at);
        }
    }
}

void measureResiduals(const StoredRun& run, Settings::Pulses fitting, std::int64_t fills,
                      std::vector<ChannelTemplate>& channels) {
    db::RunConstants constants;
    std::vector<calo::Curve> curves;
    for (const ChannelTemplate& channel : channels) {
        constants.channels.push_back(
            {.pulseTemplate = channel.learnt ? std::optional(curves.size()) : std::nullopt});
        if (channel.learnt) {
            curves.emplace_back(constants.templates.emplace_back(channel.learnt->shape));
        }
    }
    fitting.fit = Switch::On;
    Refitter refit(run, fitting, constants);
    run.forEachFill([&](std::int64_t fill, const db::BankReader& banks) {
        const db::StoredResult stored = banks.result(channels.size()).value_or(db::StoredResult{});
        const std::vector<calo::Pulse> all = refit(banks).value_or(db::Reconstruction{}).pulses;
        for (const Trace& trace : tracesWithPulses(run.config, stored.view())) {
            const auto place = [](const calo::Pulse& p) {
                return std::pair<std::uint32_t, std::size_t>{p.channel, p.peakSample};
            };
            const std::span pulses(
                std::ranges::lower_bound(all, place({trace.channel, trace.firstSample}), {}, place),
                std::ranges::lower_bound(all, std::pair{trace.channel, trace.firstSample + trace.samples.size()},
                                         {}, place));
            if (!pulses.empty()) {
                compare(trace, pulses, run, curves[constants.channels[trace.channel].pulseTemplate.value_or(0)],
                        fill, channels[trace.channel]);
            }
        }
        return --fills > 0;
    });
}

void plot(const std::string& name, const calo::PulseTemplate& shape, std::span<const ResidualSample> examples,
          db::Page& page) {
    constexpr int kPoints = 300;
    const calo::Curve curve(shape);
    db::Series data{"samples"};
    db::Series line{"template", db::Series::Style::Line};
    db::Series residuals;
    for (const ResidualSample& at : examples) {
        data.points.push_back({at.fromPeak, at.value / at.height});
        residuals.points.push_back({at.fromPeak, at.value - at.model});
    }
    for (int i = 0; i <= kPoints; ++i) {
        const double time = ((curve.before() + curve.after()) * (i + 0.5) / (kPoints + 1)) - curve.before();
        line.points.push_back({time, curve.at(time)});
    }
    page.addPlot({name, "samples from the highest peak", "height / fitted height", {data, line}});
    page.addPlot({"Residuals, all pulses fitted", "samples from the highest peak", "sample - fit", {residuals}});
}

}  // namespace

std::vector<ChannelTemplate> learnTemplates(const StoredRun& run, const Settings::Calib& calib,
                                            const Settings::Crate& crate, const Settings::Pulses& pulses) {
    std::vector<Collection> collections(run.header.map.size());
    const std::int64_t fills = collect(run, collections);
    const std::vector<std::string> sensors = sensorsOf(calib, crate, run.detector);
    std::vector<ChannelTemplate> channels(collections.size());
    inParallel(channels.size(), [&](std::size_t c) {
        const double noise = std::sqrt(collections[c].variances.mean());
        channels[c] = {sensors[c], collections[c].traces.size(), noise * run.header.scale.step,
                       calo::learnTemplate(collections[c].traces, noise)};
    });
    measureResiduals(run, pulses, fills, channels);
    return channels;
}

void writeTemplateReport(const std::filesystem::path& name, db::Existing existing,
                         std::span<const ChannelTemplate> channels) {
    db::CsvWriter csv(name.string() + "_residuals.csv", existing, "channel,fill,sample,from_peak,value,model");
    db::Page page("Pulse templates");
    std::vector<std::vector<std::string>> table{{"channel", "sensor", "pulses used", "width (samples)",
                                                 "tolerance", "mean height", "residual rms", "noise rms"}};
    for (const ChannelTemplate& channel : channels) {
        auto& row = table.emplace_back(
            std::vector{fmt::to_string(table.size() - 1), channel.sensor,
                        fmt::format("{} of {}", channel.learnt ? channel.learnt->pulses : 0, channel.offered)});
        if (channel.learnt) {
            for (const double value : {calo::Curve(channel.learnt->shape).width(), channel.learnt->shape.tolerance,
                                       channel.heights.mean(), channel.residuals.rms(), channel.noise}) {
                row.push_back(fmt::format("{:.4g}", value));
            }
        }
    }
    page.addTable(table);
    for (std::size_t c = 0; c < channels.size(); ++c) {
        for (const ResidualSample& at : channels[c].examples) {
            csv.row(c, at.fill, at.sample, static_cast<float>(at.fromPeak), static_cast<float>(at.value),
                    static_cast<float>(at.model));
        }
        if (const auto& learnt = channels[c].learnt) {
            plot(fmt::format("Channel {}, {}", c, channels[c].sensor), learnt->shape, channels[c].examples, page);
        }
    }
    csv.commit();
    page.write(name.string() + ".html", existing);
}

}  // namespace beambench::bench
