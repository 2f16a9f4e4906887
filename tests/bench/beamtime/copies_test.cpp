#include <csignal>
#include <fstream>

#include "records_fixture.hpp"

namespace beambench::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

void flipBit(const fs::path& file, std::size_t at) {
    std::string bytes = contentOf(file);
    bytes.at(at) ^= 1;
    std::ofstream(file, std::ios::binary) << bytes;
}

class Copies : public Records {
protected:
    [[nodiscard]] fs::path home() const { return scratch() / "home disk"; }

    nlohmann::json heights(const std::string& number, const fs::path& folder) {
        return call({"histogram", number, "--x", "height", "--db", folder / "bench.sqlite"}).json.at("counts");
    }

    std::vector<std::string> faultyFilesIn(const fs::path& folder) {
        const Outcome outcome = call({"runs", "verify", folder});
        EXPECT_EQ(outcome.status, outcome.json.at("faults").empty() ? 0 : 1);
        return column(outcome.json.at("faults"), "file");
    }
};

TEST_F(Copies, OneTakenDuringARunVerifiesAndIsCompletedLater) {
    done(run({"--fills", "5"}));
    const pid_t process = start(run({}, {"record.subrun_mb=0.3"}), "run");
    ASSERT_TRUE(eventually([&] { return fs::exists(scratch() / "runs/run00002_00002.mid.lz4"); }));
    EXPECT_EQ(done({"runs", "copy", home()}).at("unfinished_runs"), nlohmann::json({2}));
    kill(process, SIGINT);
    ASSERT_EQ(finish(process, "run").status, 0);
    EXPECT_GE(done({"runs", "verify", home()}).at("files"), 3);

    done({"runs", "copy", home(), "1"});
    EXPECT_EQ(done({"runs", "copy", home()}).at("bytes_copied"), 0);
    const std::array original{heights("1", scratch() / ""), heights("2", scratch() / "")};
    const nlohmann::json files = done({"runs", "verify"}).at("files");
    fs::remove_all(scratch() / "runs");
    fs::rename(home(), scratch() / "moved");
    EXPECT_EQ(done({"runs", "verify", scratch() / "moved"}).at("files"), files);
    EXPECT_EQ(heights("1", scratch() / "moved"), original[0]);
    EXPECT_EQ(heights("2", scratch() / "moved"), original[1]);
}

TEST_F(Copies, AFlippedBitOrAMissingFileIsNamedAndMended) {
    done(run({"--fills", "3"}, {"record.compression=none"}));
    done(run({"--fills", "3"}));
    done(run({"--fills", "3"}));
    done(procedure({"pedestal"}));
    done({"runs", "copy", home()});
    flipBit(home() / "runs/run00001_00000.mid", 50000);
    flipBit(home() / "runs/run00002_00000.mid.lz4", 0);
    fs::remove(home() / "runs/run00003_00000.mid.lz4");
    flipBit(home() / "runs/run00004_pedestal.html", 3);
    EXPECT_THAT(faultyFilesIn(home()),
                ElementsAre(EndsWith("1_00000.mid"), EndsWith("2_00000.mid.lz4"),
                            EndsWith("disk/runs/run00003_00000.mid.lz4"), EndsWith(".html")));
    done({"runs", "copy", home()});
    done({"runs", "verify", home()});
}

TEST_F(Copies, DamageOnTheBenchIsNamedAndSparesASoundCopy) {
    done(run({"--fills", "3"}));
    done({"runs", "copy", home()});
    flipBit(firstFile(), 20000);
    EXPECT_THAT(failure({"runs", "verify"}, 1), HasSubstr("run00001_00000.mid.lz4 has changed"));
    done({"runs", "copy", home()});
    done({"runs", "verify", home()});
    EXPECT_THAT(failure({"runs", "copy", scratch() / "second"}, 1), HasSubstr("has changed"));
    EXPECT_EQ(faultyFilesIn(scratch() / "second").size(), 1);
}

TEST_F(Copies, OnlyTheChosenRunsGoAlong) {
    for (int i = 0; i < 4; ++i) {
        done(run({"--fills", "1"}));
    }
    EXPECT_EQ(done({"runs", "copy", home(), "2-3"}).at("runs"), nlohmann::json({2, 3}));
    EXPECT_EQ(done({"runs", "verify", home()}).at("files"), 2);
    done({"runs", "copy", home(), "4"});
    EXPECT_EQ(done({"runs", "verify", home()}).at("files"), 3);
    fs::remove_all(scratch() / "runs");
    EXPECT_THAT(failure({"histogram", "1", "--db", home() / "bench.sqlite"}, 2),
                HasSubstr("without the files of run 1"));
    EXPECT_THAT(failure({"runs", "copy", home(), "7-9"}, 2), HasSubstr("has no run 7-9"));
    EXPECT_THAT(failure({"runs", "copy", scratch() / "second", "1"}, 1), HasSubstr("is missing"));
}

TEST_F(Copies, NothingInTheFolderIsLost) {
    done(run({"--fills", "1"}));
    EXPECT_THAT(failure({"runs", "copy", scratch() / ""}, 2), HasSubstr("the bench's own folder"));
    done({"runs", "copy", home()});
    done({"log", "add", "written at home", "--db", home() / "bench.sqlite"});
    EXPECT_THAT(failure({"runs", "copy", home()}, 2),
                HasSubstr("has logbook entries that this bench does not have"));

    fs::create_directories(scratch() / "other/runs");
    const std::string other = scratch().write("other/runs/run00001_00000.mid.lz4", "somebody's data");
    EXPECT_THAT(failure({"runs", "copy", scratch() / "other"}, 2), HasSubstr("never overwritten"));
    EXPECT_EQ(contentOf(other), "somebody's data");
    EXPECT_THAT(failure({"runs", "verify", scratch() / "other"}, 2), HasSubstr("is not there"));
}

TEST_F(Copies, ACopyDoesNotRampTheBenchsSupplyDown) {
    done(withSettings({"bias", "set", "20"}, quickRamps({})));
    done({"runs", "copy", home()});
    EXPECT_EQ(db::Database(home() / "bench.sqlite").connection().queryInteger("SELECT count(*) FROM bias_holds"),
              0);
    EXPECT_EQ(count("SELECT count(*) FROM bias_holds"), 1);
}

TEST_F(Copies, RunsOfTheReleaseAreCheckedEventByEvent) {
    fs::copy(inSource("tests/samples/v3"), scratch() / "");
    EXPECT_EQ(done({"runs", "verify"}).at("files_without_checksum"), 1);
    done({"runs", "copy", home()});
    EXPECT_EQ(done({"runs", "verify", home()}).at("files_without_checksum"), 0);
    const fs::path file = scratch() / "run00001_00000.mid.lz4";
    flipBit(file, fs::file_size(file) / 2);
    EXPECT_THAT(failure({"runs", "verify"}, 1), HasSubstr("run00001_00000.mid.lz4"));
    EXPECT_THAT(failure({"runs", "copy", home()}, 1), HasSubstr("run00001_00000.mid.lz4"));
    done({"runs", "verify", home()});
}

}  // namespace
}  // namespace beambench::test
