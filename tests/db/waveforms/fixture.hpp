#pragma once

#include <gmock/gmock.h>

#include <random>

#include "db/table.hpp"
#include "db/waveforms/fill_reader.hpp"
#include "support/cli.hpp"
#include "support/recordings.hpp"

namespace beambench::test {

/// Gaussian noise, with a pulse a third of the way along. It is rounded to whole steps, unless the step is 0.
inline Waveform noisyPulse(double pedestal, double noise, double height, unsigned seed, std::size_t samples = 600,
                           double step = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> gauss;
    Waveform waveform(samples);
    for (double t = -static_cast<double>(samples) / 24; double& sample : waveform) {
        sample = pedestal + (noise * gauss(random)) + (t > 0 ? height * t * std::exp(1 - t) : 0);
        sample = step > 0 ? step * std::round(sample / step) : sample;
        t += 0.125;
    }
    return waveform;
}

class BinaryFiles : public Cli {
protected:
    static std::string sample(const std::string& name) { return inSource("tests/samples/binary/" + name); }
    std::string file(const std::string& bytes) { return scratch().write("recording", bytes); }

    Outcome attemptOn(const char* command, const std::string& path,
                      const std::vector<std::string>& settings = {}) {
        Arguments arguments{command, path};
        if (arguments[0] == "process") {
            arguments.insert(arguments.end(), {"--out", scratch() / "runs"});
        }
        for (const std::string& setting : settings) {
            arguments.insert(arguments.end(), {"--set", setting});
        }
        return call(arguments);
    }

    nlohmann::json reportOf(const char* command, const std::string& path,
                            const std::vector<std::string>& settings = {}) {
        const Outcome outcome = attemptOn(command, path, settings);
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }

    std::string refusalOf(const char* command, const std::string& path,
                          const std::vector<std::string>& settings = {}) {
        const Outcome outcome = attemptOn(command, path, settings);
        EXPECT_EQ(outcome.status, 2) << outcome.json;
        return errorOf(outcome);
    }

    /// Of the run that a report is about.
    std::vector<double> column(const nlohmann::json& report, const char* tableName, const char* name) {
        table(report.at("file").get<std::string>(), tableName);
        const db::Table rows(scratch() / "table.csv", {name});
        std::vector<double> values;
        for (std::size_t row = 0; row < rows.rows(); ++row) {
            values.push_back(rows.number(row, 0));
        }
        return values;
    }

    /// All samples as the engine gets them, turned back into the file's numbers.
    static Waveform samplesIn(const db::WaveformSource& source) {
        db::FillReader reader({.source = source});
        Waveform all;
        std::vector<std::int16_t> fill(reader.fillSamples());
        while (reader.next(fill)) {
            std::ranges::transform(fill, std::back_inserter(all),
                                   [&](double counts) { return reader.scale().ofEngine(counts); });
        }
        return all;
    }
};

}  // namespace beambench::test
