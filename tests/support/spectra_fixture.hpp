#pragma once

// Made recordings, and the commands that turn them into histograms.

#include <gmock/gmock.h>

#include <random>

#include "support/cli.hpp"
#include "support/recordings.hpp"

namespace beambench::test {

struct MadePeak {
    std::size_t at = 150;
    double height = 500;
};

/// 300 samples on a pedestal of 1000. Each peak is a triangle: it crosses half of its height 2 samples before
/// `at`, and has 4 times its height as its sum.
inline Waveform trianglesAt(const std::vector<MadePeak>& peaks, double sign = 1) {
    Waveform samples(300, 1000);
    for (const auto& [at, height] : peaks) {
        for (std::size_t i = 0; i <= 8; ++i) {
            samples.at(at - 4 + i) += sign * std::round(height * (1 - (std::abs(static_cast<double>(i) - 4) / 4)));
        }
    }
    return samples;
}

class Spectra : public Cli {
protected:
    /// Writes fills x channels x samples, and returns the file's path.
    std::string writeNpy(const std::vector<std::vector<Waveform>>& fills, const std::string& name = "made.npy") {
        std::string data;
        for (const std::vector<Waveform>& fill : fills) {
            std::ranges::for_each(fill, [&](const Waveform& samples) { data += rawAs<std::int16_t>(samples); });
        }
        const std::string shape = fmt::format("({}, {}, {})", fills.size(), fills[0].size(), fills[0][0].size());
        return scratch().write(name, npyFile("<i2", shape, data));
    }

    static Arguments with(Arguments arguments, const std::vector<std::string>& settings) {
        for (const std::string& setting : settings) {
            arguments.insert(arguments.end(), {"--set", setting});
        }
        return arguments;
    }

    Outcome tryProcess(const std::string& file, const std::vector<std::string>& settings) {
        return call(with({"process", file, "--out", scratch() / "runs"}, settings));
    }

    /// Returns the run's report.
    nlohmann::json process(const std::string& file,
                           const std::vector<std::string>& settings = {"calo.sample_ns=2"}) {
        return succeeded(tryProcess(file, settings));
    }

    nlohmann::json histogram(Arguments arguments) {
        arguments.insert(arguments.begin(), "histogram");
        return succeeded(call(arguments));
    }

    static nlohmann::json succeeded(const Outcome& outcome) {
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }

    /// The message with which the command is refused.
    std::string refusal(const Arguments& arguments) {
        const Outcome outcome = call(arguments);
        EXPECT_EQ(outcome.status, 2) << errorOf(outcome);
        return errorOf(outcome);
    }

    /// The lines of a run's table of peaks, with the heading.
    std::vector<std::string> peakLines(const std::string& run, const std::vector<std::string>& settings = {}) {
        succeeded(call(
            with({"export", run, "--table", "peaks", "--out", scratch() / "peaks.csv", "--force"}, settings)));
        return linesOf(scratch() / "peaks.csv");
    }

    /// Four events of two channels. The last has no peak in channel 1, and the first has two in channel 0.
    std::string writeFourEvents() {
        return writeNpy({{trianglesAt({{150, 400}, {200, 800}}), trianglesAt({{160, 100}})},
                         {trianglesAt({{150, 200}}), trianglesAt({{170, 300}})},
                         {trianglesAt({{150, 600}}), trianglesAt({{180, 500}})},
                         {trianglesAt({{150, 1000}}), trianglesAt({})}});
    }

    /// One channel, with a peak in each event whose height is drawn from one of the lines.
    std::string writeLines(const std::vector<double>& lines, std::size_t events,
                           const std::string& name = "made.npy") {
        std::vector<std::vector<Waveform>> fills;
        while (fills.size() < events) {
            const double mean = lines[fills.size() % lines.size()];
            fills.push_back({trianglesAt({{150, std::normal_distribution(mean, 12.0)(random_)}})});
        }
        return writeNpy(fills, name);
    }

private:
    std::mt19937 random_{1};
};

}  // namespace beambench::test
