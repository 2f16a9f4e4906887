// Histograms that are scaled, weighted or come with errors.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "engine/precession/wiggle.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class Histograms : public Cli {
protected:
    /// The same Poisson counts in each call, written by `cells`.
    Outcome fitOf(const std::string& header, const std::function<std::string(double counts)>& cells,
                  double first = 4e4) {
        std::mt19937 bits(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
        std::string text = "t_us," + header + '\n';
        for (int bin = 0; bin < 2500; ++bin) {
            const double us = (bin + 0.5) * 0.1492;
            const double expected =
                first * std::exp(-us / 64.44) * (1 + (0.37 * std::cos((precession::kNominalRadPerUs * us) + 2)));
            text += fmt::format("{:.4f},{}\n", us, cells(std::poisson_distribution<int>(expected)(bits)));
        }
        return call({"fit", scratch().write("h.csv", text)});
    }

    Outcome plainFit(double first = 4e4) {
        return fitOf("counts", [](double n) { return fmt::to_string(n); }, first);
    }

    static double ratio(const Outcome& a, const Outcome& b, const char* key) {
        return a.json.at("t_method").at(key).get<double>() / b.json.at("t_method").at(key).get<double>();
    }
};

TEST_F(Histograms, PlainCountsArePoisson) {
    for (const double first : {20.0, 4e4}) {
        EXPECT_EQ(plainFit(first).json.at("errors_from"), "poisson");
    }
}

TEST_F(Histograms, ScalingCountsWithTheirErrorsChangesNoResult) {
    for (const double first : {20.0, 4e4}) {
        const Outcome plain = plainFit(first);
        for (const double scale : {1e-9, 1 / 2000.0, 1 / 0.1492}) {
            const Outcome scaled = fitOf(
                "counts,error", [&](double n) { return fmt::format("{},{}", n * scale, std::sqrt(n) * scale); },
                first);
            for (const char* key : {"r_err_ppm", "chi2", "lifetime_us"}) {
                EXPECT_NEAR(ratio(scaled, plain, key), 1, 1e-3) << key << scale;
            }
        }
    }
}

TEST_F(Histograms, TheColumnOfErrorsMayBeSpeltInManyWays) {
    const Outcome plain = plainFit();
    for (const auto& [name, power] :
         {std::pair{"Counts Err", 0.5}, {"sigma", 0.5}, {"yerr", 0.5}, {"sumw2", 1.0}}) {
        const Outcome given = fitOf(fmt::format("counts,{}", name), [power = power](double n) {
            return fmt::format("{},{}", n, std::pow(4 * n, power));
        });
        EXPECT_NEAR(ratio(given, plain, "r_err_ppm"), 2, 1e-3) << name;
    }
}

TEST_F(Histograms, ASubtractedBackgroundMayLeaveBinsBelowZero) {
    const Outcome subtracted =
        fitOf("counts,error", [](double n) { return fmt::format("{},{}", (n - 500) / 1e6, std::sqrt(n) / 1e6); });
    EXPECT_NEAR(ratio(subtracted, plainFit(), "r_err_ppm"), 1, 0.02);
    EXPECT_NEAR(subtracted.json.at("t_method").at("constant"), -500e-6, 10e-6);
}

TEST_F(Histograms, AScaleWithoutErrorsIsTakenFromTheScatter) {
    const Outcome plain = plainFit();
    for (const double scale : {1 / 2000.0, 2.0, 1000.0}) {
        const Outcome scaled = fitOf("counts", [&](double n) { return fmt::to_string(n * scale); });
        EXPECT_EQ(scaled.json.at("errors_from"), "scatter");
        EXPECT_NEAR(ratio(scaled, plain, "r_err_ppm"), 1, 0.1) << scale;
    }
}

TEST_F(Histograms, NegativeCountsNeedErrors) {
    const Outcome outcome = fitOf("counts", [](double n) { return fmt::to_string(n - 500); });
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(errorOf(outcome), testing::HasSubstr("column named error"));
}

TEST_F(Histograms, APoorFitWidensTheErrorOfR) {
    const Outcome poor = fitOf("counts,error", [](double n) { return fmt::format("{},{}", n, std::sqrt(n) / 3); });
    EXPECT_NEAR(poor.json.at("t_method").at("r_err_scale"), 3, 0.15);
    EXPECT_NEAR(ratio(poor, plainFit(), "r_err_ppm"), 1, 0.05);
}

}  // namespace
}  // namespace beambench::test
