#include "bench/histograms/expression.hpp"

#include <gmock/gmock.h>

#include "bench/histograms/coincidences.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// One event, in which channel 0 has a peak of 200 mV at 50 ns, and channel 1 one of 30 mV at 65 ns.
class Expressions : public testing::Test {
protected:
    std::optional<double> valueOf(const std::string& text) {
        bench::Expression expression(text, "--x");
        expression.require(bench::Each::Event);
        expression.bind(entry_.channels());
        unit_ = expression.unitIn(entry_.channels(), entry_.channels());
        entry_.moveTo(event_);
        return expression.valueFor(entry_);
    }

    std::string unitOf(const std::string& text) {
        valueOf(text);
        return unit_;
    }

    std::string mistakeIn(const std::string& text) {
        try {
            valueOf(text);
        } catch (const InputError& error) {
            return error.what();
        }
        return "none";
    }

private:
    bench::Entry entry_{{{.crate = 1, .number = 0, .label = "left (a)", .unit = "mV", .hasPeriod = true},
                         {.crate = 1, .number = 1, .unit = "mV", .hasPeriod = true},
                         {.crate = 1, .number = 2, .unit = "mV", .hasPeriod = true}}};
    bench::SeenEvent event_{.peaks = {{{0, 50, 200}, 0}, {{1, 65, 30}, 1}}};
    std::string unit_;
};

TEST_F(Expressions, AreWrittenAsInCOrPython) {
    EXPECT_EQ(valueOf("height(0) / 2 - height(1)"), 70);
    EXPECT_EQ(valueOf("-height(1)**2 + 2^3"), -892);
    EXPECT_EQ(valueOf("height('left (a)') > 1e2 and (time(1) < 60 or peaks == 2)"), 1);
    EXPECT_EQ(valueOf("max(time(0), time(1)) \xE2\x88\x92 .5"), 64.5);
    EXPECT_EQ(valueOf("height(0) < 100 ? 1 : floor(sqrt(height(0)))"), 14);
    EXPECT_EQ(valueOf("0.5 && 0.5"), 1);
    EXPECT_EQ(valueOf("mod(height(0), 7) + cos(pi)"), 3);
    EXPECT_EQ(valueOf("height(0) + height(2)"), std::nullopt);
}

TEST_F(Expressions, KeepAUnitOnlyInSumsOfOneUnit) {
    EXPECT_EQ(unitOf("abs(time(1) - time(0)) + 3"), "ns");
    EXPECT_EQ(unitOf("charge(0)"), "mV x ns");
    EXPECT_EQ(unitOf("height(0) / 1000"), "");
    EXPECT_EQ(unitOf("height(0) + time(0)"), "");
}

TEST_F(Expressions, MistakesAreNamedWithTheirPlace) {
    struct Mistake {
        const char* text;
        int character;
        const char* cause;
    };
    for (const auto& [text, character, cause] : {Mistake{"fill = 3", 6, "write =="},
                                                 {"100 < height(0) < 300", 17, "cannot be chained"},
                                                 {"height(0) > 1,5", 14, "decimal point"},
                                                 {"2 * sqr(4)", 5, "nearest is sqrt"},
                                                 {"1 + fil", 5, "nearest is fill"},
                                                 {"1 + height", 5, "nearest is height(0)"},
                                                 {"charge(3)", 1, "no channel 3; the nearest is 2"},
                                                 {"charge(2:0)", 1, "no crate 2"},
                                                 {"time()", 1, "takes one channel"},
                                                 {"(fill + 1", 1, "never closed"},
                                                 {"fill)", 5, "never opened"},
                                                 {"fill +", 7, "ends too early"},
                                                 {"height(0) height(1)", 11, "operator"},
                                                 {"fill * * 2", 8, "cannot stand here"},
                                                 {"time(0) > 5ns", 11, "no unit"},
                                                 {"not fill", 1, "opposite comparison"}}) {
        EXPECT_THAT(mistakeIn(text),
                    AllOf(HasSubstr("at character " + std::to_string(character) + ":"), HasSubstr(cause)));
    }
}

TEST_F(Expressions, HaveLimitsOfLengthAndDepth) {
    EXPECT_EQ(valueOf(std::string(32, '(') + "1" + std::string(32, ')')), 1);
    EXPECT_THAT(mistakeIn(std::string(33, '(') + "1" + std::string(33, ')')), HasSubstr("32 deep"));
    EXPECT_THAT(mistakeIn(std::string(2001, '1')), HasSubstr("2000 characters"));
}

TEST_F(Expressions, PropertyAnyTextGivesAValueOrAPlace) {
    EXPECT_TRUE(rc::check([&] {
        const std::string mistake =
            mistakeIn(mutated("max(height('left (a)'), 1e-3) ** 2 >= time(1:1) and fill != 2 ? -1 : (peaks(0))"));
        RC_ASSERT(mistake == "none" || mistake.find("at character") != std::string::npos);
    }));
}

/// The number of hits in each event that these hits make, in a window of 10 ns.
std::vector<std::size_t> groupsOf(const std::vector<std::pair<std::uint32_t, double>>& hits) {
    std::vector<std::size_t> sizes;
    bench::Coincidences coincidences(2, 10,
                                     [&](const bench::SeenEvent& event) { sizes.push_back(event.peaks.size()); });
    for (const auto& [channel, ns] : hits) {
        coincidences.add({.peaks = {{.index = channel}}, .stampNs = ns, .stampedChannel = channel});
    }
    coincidences.finish();
    sizes.push_back(coincidences.tooLate());
    return sizes;
}

TEST(CoincidenceWindow, StartsAtAnEventsFirstHit) {
    EXPECT_THAT(groupsOf({{0, 0}, {1, 10}, {0, 11}, {1, 100}}), testing::ElementsAre(2, 1, 1, 0));
}

TEST(CoincidenceWindow, StartsAfreshWithTheClock) {
    EXPECT_THAT(groupsOf({{0, 500}, {1, 501}, {0, 900}, {0, 0}, {1, 2}, {1, 899}}),
                testing::ElementsAre(2, 1, 2, 1, 0));
}

TEST(CoincidenceWindow, CountsHitsThatComeTooLate) {
    std::vector<std::pair<std::uint32_t, double>> hits;
    while (hits.size() < bench::Coincidences::kMostWaiting + 5) {
        hits.emplace_back(0, 100.0 * static_cast<double>(hits.size()));
    }
    hits.emplace_back(1, 0);
    EXPECT_EQ(groupsOf(hits).back(), 1);
}

}  // namespace
}  // namespace beambench::test
