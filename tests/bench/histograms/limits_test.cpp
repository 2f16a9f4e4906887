// Scenarios and procedures put limits on histograms.

#include "support/spectra_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class HistogramLimits : public Spectra {
protected:
    Outcome runScenario(const std::string& fit, const std::string& expected) {
        writeLines({700}, 500);
        return call({"regress",
                     scratch().write(
                         "s.toml", fmt::format("workload = 'calo'\ninput = 'made.npy'\n"
                                               "[set.histogram.line]\nx = 'height(0)'\nfit = '{}'\n[expect]\n{}\n",
                                               fit, expected))});
    }

    Outcome runStep(const std::string& step, const std::vector<std::string>& settings = {}) {
        return call(procedure(
            {scratch().write("p.toml",
                             "[[step]]\nname = 'light'\nmeasure = 'histogram'\nbias = true\n"
                             "set = { procedure.histogram_trigger = 'laser', procedure.histogram_events = 60 }\n" +
                                 step)},
            settings));
    }
};

TEST_F(HistogramLimits, AScenarioChecksMomentsAndFittedValues) {
    EXPECT_EQ(
        runScenario("gauss",
                    "line_entries = 500\nline_rms = { max = 14 }\nline_fit_mean = { value = 700, tolerance = 3 }")
            .status,
        0);
    const Outcome missed = runScenario("gauss", "line_fit_sigma = { max = 8 }");
    EXPECT_EQ(missed.status, 1);
    EXPECT_THAT(missed.json.dump(), HasSubstr("line_fit_sigma is 1"));
}

TEST_F(HistogramLimits, AScenarioFailsIfItsFitDoes) {
    const Outcome outcome = runScenario("photoelectrons", "line_entries = 500");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.json.dump(), HasSubstr("the fit of line failed"));
}

TEST_F(HistogramLimits, AProcedureFailsOnlyTheChannelOutsideThem) {
    const Outcome outcome =
        runStep("histogram = { x = 'height', fit = 'gauss' }\nlimits = [{ quantity = 'fit_mean', min = 100 }]\n",
                {"emulator.defects=dead:4"});
    EXPECT_EQ(outcome.json.at("failed_channels"), nlohmann::json({4})) << outcome.json;
}

TEST_F(HistogramLimits, AProceduresMistakeIsNamedWithItsLine) {
    EXPECT_THAT(errorOf(runStep("histogram = { x = 'hight' }\n")),
                testing::AllOf(HasSubstr("p.toml:6"), HasSubstr("nearest is height")));
    EXPECT_THAT(errorOf(runStep("histogram = { x = 'height' }\nlimits = [{ quantity = 'fit_mean', min = 1 }]\n")),
                HasSubstr("p.toml:7"));
    EXPECT_THAT(errorOf(runStep("")), HasSubstr("goes together with"));
}

}  // namespace
}  // namespace beambench::test
