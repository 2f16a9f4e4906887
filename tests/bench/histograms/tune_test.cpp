// `tune`: the polarity, the thresholds and the gates from a signal.

#include "bench/settings/analysis_settings.hpp"
#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using Tune = Spectra;

TEST_F(Tune, FindsThePolarityTheNoiseAndTheLengthOfFaintPulses) {
    std::mt19937 random(2);
    std::vector<std::vector<Waveform>> fills;
    while (fills.size() < 100) {
        Waveform samples(600, 1000);
        for (std::size_t i = 0; i < samples.size(); ++i) {
            const double pulse = i < 200 ? 0 : 45 * std::exp(-static_cast<double>(i - 200) / 20);
            samples[i] = std::round(1000 - pulse + std::normal_distribution(0.0, 2.0)(random));
        }
        fills.push_back({samples});
    }
    const std::string file = writeNpy(fills);
    const nlohmann::json found = succeeded(call({"tune", file}));
    EXPECT_EQ(found.at("channels").at(0).at("polarity"), "negative");
    EXPECT_NEAR(found.at("channels").at(0).at("threshold"), 6 * 2, 1.1);
    const auto assignments = found.at("set").get<std::vector<std::string>>();
    const bench::PeakChoices gates =
        bench::loadSettings({}, assignments).sections.get<bench::PeakSettings>().usual;
    EXPECT_NEAR(static_cast<double>(gates.shortSamples), 20 * std::log(2), 2);
    EXPECT_NEAR(static_cast<double>(gates.longSamples), 20 * std::log(50), 12);
    EXPECT_EQ(process(file, assignments).at("peaks"), 100);
}

TEST_F(Tune, RefusesToGuessWithoutPulses) {
    EXPECT_THAT(refusal({"tune", writeNpy({5, {trianglesAt({})}})}), testing::HasSubstr("no pulse stands clear"));
}

TEST_F(Tune, NamesTheChannelsOfOneCrateAmongSeveral) {
    const nlohmann::json found = succeeded(call(withSettings({"tune", "--crate", "2"}, {"experiment.crates=2"})));
    EXPECT_THAT(found.at("set"), testing::Contains("channel.2:6.polarity=positive"));
    EXPECT_EQ(count("SELECT count(*) FROM runs"), 0);
}

}  // namespace
}  // namespace beambench::test
