// Every command covers all the crates that the settings name.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "bench/digitizers/utca/emulated_crates.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class EveryCrate : public Cli {
protected:
    /// Two crates on one timing system, named only by their lists of addresses.
    std::vector<std::string> served(const std::vector<std::string>& emulator = {}) {
        std::vector<std::string> settings{"experiment.crates=2", "emulator.ipbus_port=0", "emulator.data_port=0"};
        settings.insert(settings.end(), emulator.begin(), emulator.end());
        emulated_ =
            std::make_unique<bench::EmulatedCrates>(smallSettings(settings), bench::EmulatedCrates::Ports::Free);
        const bench::Settings::Experiment& all = emulated_->settings().experiment;
        return {fmt::format("experiment.amc13={}", fmt::join(all.amc13, ",")),
                fmt::format("experiment.link={}", fmt::join(all.link, ","))};
    }

    [[nodiscard]] const std::string& addressOf(std::size_t index) const {
        return emulated_->settings().experiment.amc13.at(index);
    }

    static std::vector<std::vector<std::size_t>> maskedIn(const bench::RunStatus& run) {
        std::vector<std::vector<std::size_t>> masked;
        for (const bench::CrateStatus& crate : run.crates) {
            masked.emplace_back();
            for (std::size_t c = 0; c < crate.channels.size(); ++c) {
                if (crate.channels[c].health == bench::ChannelHealth::Masked) {
                    masked.back().push_back(c);
                }
            }
        }
        return masked;
    }

private:
    std::unique_ptr<bench::EmulatedCrates> emulated_;
};

TEST_F(EveryCrate, AProcedureTestsTheNamedOnes) {
    const Outcome outcome = call(procedure({"dead_hot"}, served({"emulator.defects=dead:3"})));
    EXPECT_EQ(outcome.json.at("channels"), 14);
    const nlohmann::json& failures = outcome.json.at("failures");
    ASSERT_EQ(failures.size(), 2) << outcome.json;
    EXPECT_EQ(failures[1].at("crate"), 2);
    EXPECT_EQ(failures[1].at("channel"), 3);
    EXPECT_THAT(contentOf(outcome.json.at("report")), HasSubstr(addressOf(1)));
}

TEST_F(EveryCrate, EachHasPartsOfItsOwn) {
    const std::vector<std::string> three{"experiment.crates=3", "crate.channels=5"};
    ASSERT_EQ(
        call(procedure({scratch().write("p.toml", "include = ['channel_map', 'pedestal', 'laser_gain']")}, three))
            .json.at("verdict"),
        "pass");
    EXPECT_EQ(count("SELECT count(DISTINCT part) FROM calibrations"), 3 * 5 * 2);
    for (const std::vector<std::string>& crates : {three, {"crate.number=2", "crate.channels=5"}}) {
        const nlohmann::json study = call(withSettings({"study", "calibration"}, crates)).json;
        EXPECT_LT(study.at("pedestal_counts").at("worst"), 0.1);
        EXPECT_LT(study.at("gain_percent").at("worst"), 2.5);
    }
}

TEST_F(EveryCrate, DoctorLooksAtAll) {
    const std::vector<std::string> crates = served();
    EXPECT_THAT(call(withSettings({"doctor"}, crates)).json.at("crate").value("found", ""),
                testing::AllOf(HasSubstr(addressOf(0)), HasSubstr(addressOf(1))));
}

TEST_F(EveryCrate, RegReachesEachOne) {
    const std::vector<std::string> crates = served();
    ASSERT_EQ(call(withSettings({"reg", "write", "source_id", "7", "--crate", "2"}, crates)).status, 0);
    const nlohmann::json read = call(withSettings({"reg", "read", "source_id"}, crates)).json.at("crates");
    EXPECT_EQ(read.at(0).at("value"), 0);
    EXPECT_EQ(read.at(1).at("value"), 7);
    EXPECT_EQ(call(withSettings({"reg", "boards"}, crates)).json.at("boards").back().at("crate"), 2);
}

TEST_F(EveryCrate, ANumberInTheAddressIsFilledIn) {
    const auto crate = bench::serveEmulator(smallSettings({"emulator.ipbus_port=0", "emulator.data_port=0"}));
    const std::string amc13 = crate->amc13Address();
    const std::vector<std::string> named{"crate.amc13=127.0.0.{crate}" + amc13.substr(amc13.find(':')),
                                         "crate.link=" + crate->linkAddress()};
    for (const Arguments& command :
         {procedure({"link"}, named), run({"--fills", "1"}, named), withSettings({"doctor"}, named)}) {
        EXPECT_EQ(call(command).status, 0) << command[0];
    }
}

TEST_F(EveryCrate, NoneFallsBackOnAnEmulatorWhenNamedInPart) {
    for (const char* part :
         {"crate.link=127.0.0.1:9", "experiment.link=127.0.0.1:9", "crate.wfd5=127.0.0.{slot}"}) {
        for (const Arguments& command :
             {run({"--fills", "1"}, {part}), procedure({"link"}, {part}), withSettings({"reg", "dump"}, {part})}) {
            EXPECT_THAT(errorOf(call(command)), HasSubstr("only some of a crate's addresses"))
                << part << command[0];
        }
        EXPECT_EQ(call(withSettings({"doctor"}, {part})).json.at("crate").at("verdict"), "problem");
    }
}

TEST_F(EveryCrate, AMaskBelongsToOneCratesChannel) {
    const std::vector<std::string> three{"experiment.crates=3", "calo.masked_channels=1",
                                         "experiment.masked_channels=3:2"};
    EXPECT_EQ(call(withSettings({"mask", "add", "4"}, three)).status, 2);
    ASSERT_EQ(call(withSettings({"mask", "add", "4", "--crate", "2"}, three)).status, 0);
    EXPECT_EQ(maskedIn(take(request(2, three))), (std::vector<std::vector<std::size_t>>{{1}, {4}, {2}}));
    ASSERT_EQ(call(withSettings({"mask", "remove", "4", "--crate", "2"}, three)).status, 0);
    EXPECT_THAT(maskedIn(take(request(2, three))).at(1), testing::IsEmpty());
}

TEST_F(EveryCrate, AThresholdBelongsToOneCratesChannel) {
    const bench::RunStatus run = take(request(8, {"experiment.crates=2", "experiment.thresholds=2:3=5000"}));
    EXPECT_GT(run.crates.at(0).channels.at(3).hitsPerFill, 0);
    EXPECT_EQ(run.crates.at(1).channels.at(3).hitsPerFill, 0);
}

TEST_F(EveryCrate, NoTwoShareASensorsName) {
    const auto map = scratch().write("map.csv", "slot,channel,x,y,sensor\n1,0,1,1,S17\n");
    EXPECT_THAT(errorOf(call(run({"--fills", "1"}, {"experiment.crates=2", "crate.channel_map=" + map.string()}))),
                HasSubstr("S17 is in two crates"));
}

TEST_F(EveryCrate, AnAlarmNamesAll) {
    const std::string said = scratch() / "said";
    take(request(
        20, {"experiment.crates=3", "crate.channels=54", "beam.positrons_per_fill=150", "alarms.window_fills=20",
             "emulator.defects=dead:22", "alarms.command=echo $BEAMBENCH_MESSAGE >>" + said}));
    EXPECT_EQ(count("SELECT count(*) FROM alarms WHERE message LIKE '%crate 1, 2, 3: channel 22'"), 1);
    EXPECT_TRUE(eventually([&] { return contentOf(said).find("crate 1, 2, 3") != std::string::npos; }));
}

}  // namespace
}  // namespace beambench::test
