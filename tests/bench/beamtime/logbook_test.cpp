#include <csignal>

#include "records_fixture.hpp"

namespace beambench::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Logbooks : public Records {
protected:
    void importGain(double gain) {
        const std::string table = fmt::format("kind,part,value\ngain,calo1:x1y1,{}\n", gain);
        done(withSettings(
            {"calib", "import", scratch().write("gains.csv", table), "--emulated", "--valid-from", "2020-01-01"}));
    }

    std::vector<std::string> setsOfNextRun() {
        return column(done({"runs", "show", done(run({"--fills", "1"})).at("run").dump()}).at("calibration_sets"),
                      "set");
    }
};

TEST_F(Logbooks, WhatHappensAtTheBenchEntersByItself) {
    done(withSettings({"bias", "set", "20"}, quickRamps({})));
    done(withSettings({"bias", "off"}, quickRamps({})));
    done(run({"--fills", "2"}));
    importGain(2);
    call(run({"--fills", "3"}, {"calo.threshold=80", "emulator.faults=[\"skip_trigger@1\"]"}));
    const std::vector<std::string> kinds = column(done({"log", "list"}).at("entries"), "kind");
    EXPECT_THAT(kinds, ElementsAre("bias", "bias", "bias", "start", "stop", "calibration", "start", "settings",
                                   "alarm", "stop"));
    EXPECT_THAT(logged({"--kind", "bias"}),
                ElementsAre(HasSubstr("ramped up"), HasSubstr("set to 20 V"), HasSubstr("is off")));
    EXPECT_THAT(
        logged({"--kind", "settings"}),
        ElementsAre(AllOf(HasSubstr("since run 1: calo.threshold from 60 to 80"), Not(HasSubstr("seed")))));
    EXPECT_THAT(logged({"--kind", "stop", "--run", "2"}), ElementsAre(HasSubstr("1 lost")));
}

TEST_F(Logbooks, ANoteBelongsToTheRunThatIsBeingTaken) {
    const pid_t process = start(run({}), "run");
    ASSERT_TRUE(awaitData());
    EXPECT_EQ(done({"log", "add", "door opened", "--author", "ada"}).at("run"), 1);
    kill(process, SIGINT);
    finish(process, "run");
    EXPECT_EQ(done({"log", "add", "door closed"}).at("run"), nullptr);
    done({"runs", "comment", "1", "noisy"});
    EXPECT_THAT(column(done({"runs", "show", "1"}).at("notes"), "note"), ElementsAre("door opened", "noisy"));
    EXPECT_THAT(failure({"log", "add", "x", "--run", "9"}, 2), HasSubstr("has no run 9"));
    EXPECT_THAT(failure({"log", "add", " "}, 2), HasSubstr("must have some text"));
}

TEST_F(Logbooks, AreSearchedByWordsAndTimes) {
    done({"log", "add", "Die BLENDE ist zu 50% GEÖFFNET", "--author", "Lise"});
    done({"log", "add", "the lead sheet's in; DROP TABLE runs"});
    EXPECT_THAT(logged({"--find", "geöffnet lise"}), ElementsAre(HasSubstr("BLENDE")));
    EXPECT_THAT(logged({"--find", "%"}), ElementsAre(HasSubstr("BLENDE")));
    EXPECT_THAT(logged({"--find", "sheet's"}), ElementsAre(HasSubstr("DROP TABLE")));
    EXPECT_THAT(logged({"--last", "1"}), ElementsAre(HasSubstr("lead")));
    EXPECT_THAT(logged({"--until", "2020-01-01"}), IsEmpty());
    EXPECT_EQ(logged({"--since", "2020-01-01"}).size(), 2);
}

TEST_F(Logbooks, ThePageHoldsItsPicturesAndKeepsTextAsText) {
    const std::string picture = scratch().write("a<b>.svg", "<svg onload='alert(1)'/>\n");
    done({"log", "add", "<script>x</script>", "--attach", picture, "--attach",
          scratch().write("b.png", "\x89PNG\xFF")});
    std::filesystem::remove(picture);
    EXPECT_EQ(done({"log", "export", "--out", scratch() / "log.html"}).at("entries"), 1);
    // The two texts in Base64 are those that the command base64 gives.
    EXPECT_THAT(contentOf(scratch() / "log.html"),
                AllOf(HasSubstr("data:image/svg+xml;base64,PHN2ZyBvbmxvYWQ9J2FsZXJ0KDEpJy8+Cg==\""),
                      HasSubstr("data:image/png;base64,iVBOR/8=\""), HasSubstr("&#60;script&#62;"),
                      Not(HasSubstr("<script")), Not(HasSubstr("<b>"))));
    EXPECT_THAT(failure({"log", "add", "x", "--attach", scratch().write("c.png", "text")}, 2),
                HasSubstr("is not a picture"));
    EXPECT_EQ(logged({}).size(), 1);
}

TEST_F(Logbooks, AnOldDatabaseHasItsPastInThem) {
    std::filesystem::copy_file(inSource("tests/samples/v3/bench.sqlite"), scratch() / "bench.sqlite");
    EXPECT_EQ(std::ssize(logged({"--kind", "start"})), count("SELECT count(*) FROM runs"));
    EXPECT_EQ(logged({"--kind", "note"}).size(), 1);
}

TEST_F(Logbooks, ARunIsShownAndCompared) {
    done(run({"--fills", "2", "--crates", "2", "--seed", "1"}));
    importGain(2);
    done(run({"--fills", "2", "--crates", "2", "--seed", "1"}, {"calo.threshold=80"}));
    const nlohmann::json shown = done({"runs", "show", "2"});
    EXPECT_THAT(column(shown.at("crates"), "crate"), ElementsAre("1", "2"));
    EXPECT_THAT(column(shown.at("calibration_sets"), "kind"), ElementsAre("gain"));
    EXPECT_THAT(column(shown.at("conditions"), "reading"), Contains("celsius"));
    const nlohmann::json differences = done({"runs", "diff", "1", "2"}).at("differences");
    EXPECT_THAT(column(differences, "name"), ElementsAre("calibration sets", "calo.threshold", "gain"));
    EXPECT_EQ(differences.back().at("what"), "crate 1, channel 0");
    EXPECT_THAT(done({"runs", "diff", "2", "2"}).at("differences"), IsEmpty());
    EXPECT_THAT(failure({"runs", "diff", "1", "3"}, 2), HasSubstr("has no run 3"));
}

TEST_F(Logbooks, AWithdrawnSetGivesWayToTheOneBefore) {
    importGain(2);
    importGain(3);
    EXPECT_THAT(setsOfNextRun(), ElementsAre("2"));
    const std::string before = done({"runs", "show", "1"}).at("started");
    done({"calib", "withdraw", "2", "--why", "the laser drifted", "--author", "ada"});
    EXPECT_THAT(setsOfNextRun(), ElementsAre("1"));
    EXPECT_THAT(column(done({"calib", "list"}).at("sets"), "withdrawn"), ElementsAre("false", "true"));
    EXPECT_THAT(column(done({"calib", "show", "--at", before}).at("constants"), "set"), ElementsAre("2"));
    EXPECT_THAT(failure({"calib", "withdraw", "2", "--why", "again"}, 2), HasSubstr("withdrawn already"));
    done({"calib", "restore", "2", "--why", "it did not"});
    EXPECT_THAT(setsOfNextRun(), ElementsAre("2"));
    EXPECT_THAT(logged({"--find", "ada withdrawn"}), ElementsAre("set 2 withdrawn: the laser drifted"));
}

}  // namespace
}  // namespace beambench::test
