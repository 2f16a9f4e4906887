// The polarity and the templates suit the data, without any setting.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "support/cli.hpp"
#include "support/recordings.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class TunedToData : public Cli {
protected:
    static constexpr std::size_t kFills = 60;

    /// One bell-shaped pulse on noise. Its width is its standard deviation, in samples.
    Waveform bell(double height, double width) {
        std::normal_distribution<double> noise(0, 4);
        const double at = std::uniform_real_distribution<double>(150, 200)(random_);
        height *= std::uniform_real_distribution<double>(0.8, 1.2)(random_);
        Waveform samples(300);
        for (std::size_t i = 0; i < samples.size(); ++i) {
            samples[i] =
                std::round(1000 + noise(random_) +
                           (height * std::exp(-0.5 * std::pow((static_cast<double>(i) - at) / width, 2))));
        }
        return samples;
    }

    /// A channel for each height.
    std::filesystem::path arrayOfBells(const std::vector<double>& heights, double width) {
        std::string data;
        for (std::size_t fill = 0; fill < kFills; ++fill) {
            for (const double height : heights) {
                data += rawAs<std::int16_t>(bell(height, width));
            }
        }
        return scratch().write("bells.npy",
                               npyFile("<i2", fmt::format("({}, {}, 300)", kFills, heights.size()), data));
    }

    std::filesystem::path waveDumpOfBells(const std::string& name, double width) {
        std::string data;
        for (U32 fill = 0; fill < kFills; ++fill) {
            data += waveDumpRecord(bell(600, width), fill);
        }
        std::filesystem::create_directories((scratch() / name).parent_path());
        return scratch().write(name, data);
    }

    nlohmann::json process(const std::filesystem::path& file, Arguments more = {}) {
        more.insert(more.begin(), {"process", file, "--out", scratch() / "runs"});
        const Outcome outcome = call(more);
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }

    void learn(const std::string& run) {
        const Outcome outcome = call({"template", "learn", run, "--out", scratch() / "runs"});
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
    }

private:
    std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

TEST_F(TunedToData, AnotherDetectorsPulsesAreFittedOnlyOnceTheirTemplateIsLearnt) {
    const auto file = inSource("tests/samples/pulses/sipm_one_pulse_each.npy");
    const nlohmann::json first = process(file);
    EXPECT_EQ(first.at("islands"), 40);
    EXPECT_EQ(first.at("pulses"), 0);
    EXPECT_EQ(first.at("positrons"), 0);
    EXPECT_THAT(first.value("hint", ""), HasSubstr("beambench template learn 1"));
    learn("1");
    const nlohmann::json second = process(file);
    EXPECT_EQ(second.at("pulses"), 40);
    EXPECT_FALSE(second.contains("hint"));
}

TEST_F(TunedToData, TheBuiltInTemplateCountsPulsesOfAnyWidthRightlyOrNotAtAll) {
    for (const double width : {1.0, 1.5, 2.0, 2.5, 3.0, 6.0}) {
        for (const double height : {100.0, 800.0}) {
            const auto pulses = process(arrayOfBells({height}, width)).at("pulses").get<double>();
            EXPECT_NEAR(pulses == 0 ? kFills : pulses, kFills, 0.05 * kFills)
                << width << " wide, " << height << " high";
        }
    }
}

TEST_F(TunedToData, PileUpIsNoReasonToDropTheTemplate) {
    for (const char* rate :
         {"beam.positrons_per_fill=30", "beam.positrons_per_fill=300", "beam.positrons_per_fill=1000"}) {
        const nlohmann::json report = process(simulate(std::string(rate) + ".npy", 5, {rate}));
        EXPECT_GT(report.at("pulses"), report.at("islands")) << rate;
        EXPECT_FALSE(report.contains("hint")) << rate;
    }
}

TEST_F(TunedToData, TwoDetectorsWhoseFilesHaveOneNameKeepTheirOwnTemplates) {
    const auto narrow = waveDumpOfBells("a/wave0.dat", 1.2);
    const auto wide = waveDumpOfBells("b/wave0.dat", 3);
    learn(narrow);
    EXPECT_EQ(process(wide).at("pulses"), 0);
    learn(wide);
    EXPECT_EQ(process(wide).at("pulses"), kFills);
    EXPECT_EQ(process(narrow).at("pulses"), kFills);
}

TEST_F(TunedToData, ADetectorsTemplateServesItsFilesOfOtherNames) {
    learn(waveDumpOfBells("monday.dat", 3));
    EXPECT_EQ(process(waveDumpOfBells("tuesday.dat", 3)).at("pulses"), kFills);
    EXPECT_EQ(process(waveDumpOfBells("other.dat", 1.2)).at("pulses"), 0);
}

TEST_F(TunedToData, NegativePulsesAreRecognized) {
    const auto file = inSource("tests/samples/pulses/negative_pulses.dat");
    const nlohmann::json report = process(file);
    EXPECT_EQ(report.at("islands"), 20);
    EXPECT_EQ(report.at("polarity"), "negative");
    learn("1");
    EXPECT_EQ(process(file).at("pulses"), 20);
}

TEST_F(TunedToData, EachChannelHasItsOwnPolarityAlsoInTheStoredRun) {
    const auto file = arrayOfBells({500, -500, 500}, 3);
    const nlohmann::json report = process(file);
    EXPECT_EQ(report.at("polarity"), "mixed");
    EXPECT_EQ(report.at("negative_channels"), nlohmann::json::array({1}));
    learn("1");
    EXPECT_EQ(process(file).at("pulses"), 3 * kFills);
}

TEST_F(TunedToData, APolarityThatIsSetIsKept) {
    const nlohmann::json report = process(arrayOfBells({-500}, 3), {"--set", "calo.polarity=positive"});
    EXPECT_EQ(report.at("polarity"), "positive");
    EXPECT_EQ(report.at("islands"), 0);
}

TEST_F(TunedToData, ChannelsOfBothPolaritiesCannotShareAThresholdOnTheirSum) {
    const Outcome outcome = call(
        {"process", arrayOfBells({500, -500}, 3), "--out", scratch() / "runs", "--set", "calo.threshold_on=sum"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), HasSubstr("opposite ways"));
}

}  // namespace
}  // namespace beambench::test
