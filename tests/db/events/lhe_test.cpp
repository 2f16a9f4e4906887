// Where `me` takes its parameters from, and what it does with events that are not as they should be.

#include <gmock/gmock.h>

#include <cmath>

#include "bench/workloads/amplitude/on_shell.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "db/table.hpp"
#include "engine/amplitude/event_check.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class EventFiles : public Cli {
protected:
    static constexpr const char* kCard =
        "<header><slha>\nBlock YUKAWA\n 6 1.645e+02\nBlock mass # in GeV\n 5 4.7\n 6 1.725D+02 # MT\nBLOCK "
        "SMINPUTS\n"
        " 3 0.13\nDECAY 6 1.33\n 1.0 2 5 24\nDECAY 23 2.4\n</slha></header>\n";

    static bench::Sample points(double mass) {
        return {{.process = amplitude::Process::GgTt, .topMass = mass}, 0, 3};
    }

    static std::string lhe(const std::string& header, double mass, double alphaS) {
        std::string text = "<LesHouchesEvents>\n" + header + "<init>\n</init>\n";
        const std::vector<amplitude::Momentum> momenta = points(mass).momenta;
        for (std::size_t i = 0; i < momenta.size(); ++i) {
            const amplitude::Momentum& p = momenta[i];
            text += i % 4 == 0 ? fmt::format("<event>\n4 1 1 1 0.01 {}\n", alphaS) : "";
            text += fmt::format("{} 0 0 0 0 {} {} {} {} {} 0 9\n",
                                std::array{"21 -1", "21 -1", "6 1", "-6 1"}.at(i % 4), p.x, p.y, p.z, p.e,
                                i % 4 < 2 ? 0 : mass);
            text += i % 4 == 3 ? "</event>\n" : "";
        }
        return text + "</LesHouchesEvents>\n";
    }

    Outcome me(const std::filesystem::path& file, Arguments more = {}) {
        more.insert(more.begin(), {"me", file, "--force", "--out", scratch() / "me2.csv"});
        return call(more);
    }

    Outcome meOfText(const std::string& text, const Arguments& more = {}) {
        return me(scratch().write("input", text), more);
    }

    void expectFirstResult(double mass, double width, double alphaS) {
        bench::Sample sample = points(mass);
        std::ranges::fill(sample.alphaS, alphaS);
        std::vector<double> me2(3);
        std::ignore = amplitude::makeEngine({amplitude::Process::GgTt, amplitude::Precision::F64, mass, width},
                                            Backend::Reference)
                          ->evaluate(sample.points().events(), me2);
        EXPECT_NEAR(db::Table(scratch() / "me2.csv", {"me2"}).number(0, 0) / me2[0], 1, 1e-10);
    }

    std::string row(std::size_t event) { return linesOf(scratch() / "me2.csv").at(event + 1); }
};

TEST_F(EventFiles, TheHeaderGivesTheParameters) {
    const auto [status, json] = meOfText(lhe(kCard, 172.5, -1));
    EXPECT_EQ(status, 0);
    for (const char* key : {"top_mass_from", "top_width_from", "alpha_s_from"}) {
        EXPECT_EQ(json.at(key), "header");
    }
    EXPECT_EQ(json.at("top_mass"), 172.5);
    expectFirstResult(172.5, 1.33, 0.13);
}

TEST_F(EventFiles, AnEventsOwnCouplingWinsOverTheHeaders) {
    EXPECT_EQ(meOfText(lhe(kCard, 172.5, 0.1)).json.at("alpha_s_from"), "events");
    expectFirstResult(172.5, 1.33, 0.1);
}

TEST_F(EventFiles, TheMassColumnServesWithoutAHeader) {
    const Outcome outcome = meOfText(lhe("", 175, 0.1));
    EXPECT_EQ(outcome.json.at("top_mass_from"), "events");
    EXPECT_EQ(outcome.json.at("top_width_from"), "default");
    expectFirstResult(175, 1.4915, 0.1);
}

TEST_F(EventFiles, TypedSettingsWinEvenAtTheirDefaults) {
    const Outcome outcome =
        meOfText(lhe(kCard, 172.5, 0.1), {"--top-width", "1.4915", "--set", "me.alpha_s=0.118"});
    EXPECT_EQ(outcome.json.at("top_width_from"), "settings");
    expectFirstResult(172.5, 1.4915, 0.118);
}

TEST_F(EventFiles, AMassThatNoTopOfTheFileHasGivesNoResult) {
    const Outcome outcome = meOfText(lhe(kCard, 172.5, 0.1), {"--top-mass", "173"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.json.at("evaluated"), 0);
    EXPECT_EQ(outcome.json.at("off_shell"), 3);
}

TEST_F(EventFiles, TopsWithAWidthArePutOnShell) {
    const auto [status, json] = me(inSource("tests/samples/events/tops_with_a_width.lhe"));
    EXPECT_EQ(status, 0);
    EXPECT_EQ(json.at("top_mass"), 173);
    EXPECT_EQ(json.at("evaluated"), 10);
    EXPECT_EQ(json.at("put_on_shell"), 10);
    // The first event has sqrt(s) = 478.537 GeV, and its top leaves at cos(theta) = -0.81262. Combridge's formula:
    const double rho = 4 * 173 * 173 / std::pow(478.5371829634, 2);
    const double tau = (1 + (std::sqrt(1 - rho) * 134.346282959 / std::hypot(134.346282959, 96.35177767444))) / 2;
    const double both = tau * (1 - tau);
    const double expected = std::pow(4 * M_PI * 0.118, 2) * ((1 / (6 * both)) - (3.0 / 8)) *
                            (1 - (2 * both) + rho - (rho * rho / (4 * both)));
    EXPECT_NEAR(db::Table(scratch() / "me2.csv", {"me2"}).number(0, 0) / expected, 1, 1e-3);
}

TEST(PutTopsOnShell, LeavesAPairThatIsLighterThanTwoTops) {
    db::FileEvent event{.momenta = {{{170, 0, 0, 170}, {170, 0, 0, -170}, {170, 26, 0, 0}, {170, -26, 0, 0}}},
                        .topMasses = std::array{168.0, 168.0}};
    EXPECT_FALSE(bench::putTopsOnShell(event, 173));
    EXPECT_TRUE(bench::putTopsOnShell(event, 169));
    EXPECT_NEAR(massSquaredOf(event.momenta[3]), 169 * 169, 1e-8);
}

TEST_F(EventFiles, PythiasTopsNeedNoSetting) {
    const auto file = outsideData("lhe/pylhe-testfile-pythia-6.413-ttbar.lhe");
    SKIP_WITHOUT(file);
    const auto [status, json] = me(file);
    EXPECT_EQ(json.at("put_on_shell"), 5);
    // The sixth has a top of 91 GeV.
    EXPECT_EQ(row(0), "16,");
    EXPECT_EQ(status, 1);
    EXPECT_NEAR(json.at("top_mass"), 175, 0.3);
}

TEST_F(EventFiles, OneBadEventCostsOnlyItself) {
    const auto [status, json] = me(inSource("tests/samples/events/one_bad_event.lhe"));
    EXPECT_EQ(status, 1);
    EXPECT_EQ(json.at("evaluated"), 9);
    EXPECT_THAT(json.at("warnings").dump(), testing::HasSubstr("event 4, line 38"));
    EXPECT_EQ(row(4), "4,");
    EXPECT_THAT(row(9), testing::MatchesRegex("9,[0-9].*"));
}

TEST_F(EventFiles, InspectCountsPastABadEvent) {
    const nlohmann::json json = call({"inspect", inSource("tests/samples/events/one_bad_event.lhe")}).json;
    EXPECT_EQ(json.at("events"), 10);
    EXPECT_EQ(json.at("malformed_events"), 1);
    EXPECT_EQ(json.at("processes").at("gg_tt"), 9);
}

TEST_F(EventFiles, AnEventThatLostItsOpeningTagKeepsItsNumber) {
    std::string text = lhe("", 173, 0.1);
    text.erase(text.find("<event>"), 7);
    EXPECT_EQ(meOfText(text).json.at("evaluated"), 2);
    EXPECT_EQ(row(0), "0,");
}

TEST_F(EventFiles, PointsThatAreNoEventsAreMarked) {
    const std::string header =
        "E_g1,px_g1,py_g1,pz_g1,E_g2,px_g2,py_g2,pz_g2,E_t,px_t,py_t,pz_t,E_tbar,px_tbar,py_tbar,pz_tbar,E_j,px_j,"
        "py_j,pz_j\n";
    const auto [status, json] = meOfText(header +
                                         "173,0,0,173,173,0,0,-173,173,0,0,0,173,0,0,0\n"
                                         "173e3,0,0,173e3,173e3,0,0,-173e3,173e3,0,0,0,173e3,0,0,0\n"
                                         "183,0,0,183,173,0,0,-173,173,0,0,0,173,0,0,0,10,0,0,10\n"
                                         "173,0,0,173,173,0,0,-173,#VALUE!,0,0,0,173,0,0,0\n");
    EXPECT_EQ(status, 1);
    EXPECT_EQ(json.at("evaluated"), 1);
    for (const char* key : {"off_shell", "unbalanced", "malformed"}) {
        EXPECT_EQ(json.at(key), 1) << key;
    }
    EXPECT_EQ(row(1) + row(2) + row(3), "1,2,3,");
}

}  // namespace
}  // namespace beambench::test
