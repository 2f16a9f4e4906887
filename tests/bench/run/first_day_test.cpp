// What goes wrong on the first day with a crate, and what `doctor` and a run then say.

#include <gmock/gmock.h>

#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Trouble {
    std::string name;
    std::vector<std::string> settings;
    std::string found;
    std::string remedy;
};

class FirstDay : public Cli {
protected:
    /// What `doctor` says of the crate.
    std::string examine(const std::vector<std::string>& settings, int status) {
        const Outcome outcome = call(withSettings({"doctor", "--out", scratch() / "runs"}, settings));
        EXPECT_EQ(outcome.status, status);
        return outcome.json.dump();
    }

    /// Starts a crate that outlives a command, and returns the settings that name it.
    std::vector<std::string> serve(std::vector<std::string> settings = {}) {
        settings.insert(settings.end(), {"emulator.ipbus_port=0", "emulator.data_port=0"});
        crate_ = bench::serveEmulator(smallSettings(settings));
        return {"crate.amc13=" + crate_->amc13Address(), "crate.link=" + crate_->linkAddress()};
    }

private:
    std::unique_ptr<emulator::CrateEmulator> crate_;
};

class FirstDayTrouble : public FirstDay, public testing::WithParamInterface<Trouble> {};

TEST_P(FirstDayTrouble, IsNamedByDoctor) {
    EXPECT_THAT(examine(GetParam().settings, 1), AllOf(HasSubstr(GetParam().found), HasSubstr(GetParam().remedy)));
}

TEST_P(FirstDayTrouble, IsNamedByARunThatFails) {
    const Outcome outcome = call(run({"--fills", "2"}, GetParam().settings));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(errorOf(outcome), AllOf(HasSubstr(GetParam().found), HasSubstr(GetParam().remedy)));
}

INSTANTIATE_TEST_SUITE_P(
    Each, FirstDayTrouble,
    testing::Values(
        Trouble{"NoTtcSignal", {"emulator.faults=no_ttc"}, "no TTC signal", "plug the timing system's fibre"},
        Trouble{"NoLoopBackFibre",
                {"emulator.faults=no_fibre", "trigger.source=local"},
                "own clock does not come back",
                "loop-back fibre"},
        Trouble{"NotLocked", {"emulator.faults=unlocked:2"}, "slot 2 is not locked", "power-cycle or reseat"},
        Trouble{"LatchedError",
                {"emulator.faults=latched_error:2"},
                "slot 2 has latched an error",
                "power-cycle the board"},
        Trouble{"LinkDown", {"emulator.faults=link_down"}, "data link is down", "check its fibre"}),
    [](const testing::TestParamInfo<Trouble>& trouble) { return trouble.param.name; });

TEST_F(FirstDay, DoctorPassesALoopBackFibreForLocalTriggers) {
    EXPECT_THAT(examine({"emulator.faults=no_ttc", "trigger.source=local"}, 0), HasSubstr("WFD5s in slots 1, 2"));
}

TEST_F(FirstDay, DoctorLeavesAnIdleCrateAsItWas) {
    std::vector<std::string> named = serve({"emulator.faults=no_ttc"});
    named.emplace_back("trigger.source=local");
    const auto controls = [&] {
        const nlohmann::json all = call(withSettings({"reg", "dump"}, named)).json.at("registers");
        return std::pair{all.at("control"), all.at("slots")};
    };
    const auto before = controls();
    examine(named, 0);
    EXPECT_EQ(controls(), before);
}

TEST_F(FirstDay, DoctorDoesNotTakeABoardOutsideTheMapForAWfd5) {
    std::vector<std::string> named = serve();
    named.emplace_back("crate.channels=5");
    EXPECT_THAT(examine(named, 0),
                HasSubstr("WFD5s in slots 1, and boards that are not in the channel map in slots 2"));
}

TEST_F(FirstDay, TriggersThatWouldOverlapAreRefused) {
    for (const char* source : {"trigger.source=ttc", "trigger.source=local"}) {
        const Outcome outcome =
            call(run({"--fills", "2"}, {source, "crate.samples=560000", "trigger.spacing_ms=0.1"}));
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(errorOf(outcome), HasSubstr("raise trigger.spacing_ms"));
    }
}

TEST_F(FirstDay, ATimingSystemThatTriggersTooFastEndsTheRunWithTheCause) {
    const Outcome outcome = call(run({"--fills", "8"}, serve({"trigger.spacing_ms=0.01"})));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(errorOf(outcome), HasSubstr("a trigger came while it was still recording"));
}

TEST_F(FirstDay, AnErrorInMidRunKeepsTheFillsBeforeIt) {
    const Outcome outcome = call(run({"--fills", "20"}, {"emulator.faults=latched_error@5:2"}));
    EXPECT_THAT(errorOf(outcome), HasSubstr("slot 2 has latched an error"));
    EXPECT_EQ(storedFills(firstFile()).size(), 6);
}

TEST_F(FirstDay, TriggersDuringTheSetUpAreNamed) {
    EXPECT_THAT(errorOf(call(run({"--fills", "2"}, {"emulator.faults=early_triggers"}))),
                HasSubstr("stop the timing system"));
}

TEST_F(FirstDay, ABoardThatKeepsCountingOtherTriggersEndsTheRun) {
    std::string faults = "emulator.faults=wrong_trigger@0";
    for (int fill = 1; fill < 400; ++fill) {
        faults += ",wrong_trigger@" + std::to_string(fill);
    }
    const Outcome outcome =
        call(run({"--fills", "400"}, {faults, "trigger.laser_every=0", "trigger.pedestal_every=0"}));
    EXPECT_THAT(errorOf(outcome), HasSubstr("count other trigger numbers"));
}

TEST_F(FirstDay, ALaserStepWithALoopBackFibreSaysToMoveTheFibre) {
    const Outcome outcome = call(procedure({"timing"}, {"emulator.faults=no_ttc"}));
    EXPECT_EQ(outcome.json.at("verdict"), "incomplete");
    EXPECT_THAT(contentOf(outcome.json.at("report").get<std::string>()), HasSubstr("move its fibre"));
}

TEST_F(FirstDay, ADumpShowsABusErrorInItsRegistersRow) {
    const auto table =
        scratch().write("t.xml", "<node><node id='absent' address='0x999'/><node id='id' address='0x7'/></node>");
    const Outcome outcome = call(withSettings({"reg", "dump", "--table", table}));
    EXPECT_THAT(outcome.json.at("errors").value("absent", ""), HasSubstr("bus error"));
    EXPECT_EQ(outcome.json.at("registers").at("id"), 0);
}

TEST_F(FirstDay, ACratesRecordingTakesTheSamplePeriodThatIsGiven) {
    EXPECT_EQ(replay(simulate("slow.amc13", 2), {"calo.sample_ns=5"}).header.sampleNs, 5);
}

}  // namespace
}  // namespace beambench::test
