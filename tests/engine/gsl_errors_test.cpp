// A program that embeds the engines may have a GSL error handler of its own.

#include "engine/gsl_errors.hpp"

#include <gsl/gsl_errno.h>
#include <gtest/gtest.h>

#include <cmath>
#include <memory>

#include "engine/calo/pulses/learn.hpp"
#include "engine/precession/wiggle.hpp"

namespace beambench::test {
namespace {

class GslHandler : public testing::Test {
protected:
    void SetUp() override { before_ = gsl_set_error_handler(own); }
    void TearDown() override { gsl_set_error_handler(before_); }

    static bool isOwn() {
        gsl_error_handler_t* const now = gsl_set_error_handler(nullptr);
        gsl_set_error_handler(now);
        return now == own;
    }

private:
    static void own(const char* reason, const char* /*file*/, int /*line*/, int /*code*/) {
        ADD_FAILURE() << reason;
    }

    gsl_error_handler_t* before_ = nullptr;
};

TEST_F(GslHandler, IsBackAfterAPrecessionFit) {
    const std::vector<precession::Bin> bins{{1, 100}, {2, 100}, {3, 100}};
    EXPECT_TRUE(precession::solve(bins, {4.5, 0, 0, 0, 0, 0, 0, 0, 0, 0}, {precession::LogCounts}));
    EXPECT_TRUE(isOwn());
}

TEST_F(GslHandler, IsBackAfterLearningATemplate) {
    std::vector<std::vector<double>> traces(50, std::vector<double>(40));
    double peak = 15;
    for (std::vector<double>& trace : traces) {
        peak += 0.02;
        for (std::size_t i = 0; i < trace.size(); ++i) {
            trace[i] = 500 * std::exp(-std::pow(static_cast<double>(i) - peak, 2) / 8);
        }
    }
    EXPECT_TRUE(calo::learnTemplate(traces, 2));
    EXPECT_TRUE(isOwn());
}

TEST_F(GslHandler, StaysOffUntilTheLastOfOverlappingFitsHasEnded) {
    auto first = std::make_unique<GslErrorsReturned>();
    auto second = std::make_unique<GslErrorsReturned>();
    first.reset();
    EXPECT_FALSE(isOwn());
    second.reset();
    EXPECT_TRUE(isOwn());
}

}  // namespace
}  // namespace beambench::test
