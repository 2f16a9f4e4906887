#include <csignal>

#include "bench/remote/permissions.hpp"
#include "boards/instruments/line_server.hpp"
#include "boards/instruments/pi_model.hpp"
#include "boards/instruments/zaber_model.hpp"
#include "drivers/instruments/zaber_axis.hpp"
#include "records_fixture.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using emulator::StageKind;
using instruments::ZaberAxis;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Stages : public Records, public testing::WithParamInterface<StageKind> {
protected:
    /// Serves a stage, and writes the settings that name it.
    void serve(emulator::StageSettings settings, bool serial = false) {
        const auto handler = [this, zaber = emulator::ZaberModel(settings),
                              pi = emulator::PiModel(settings)](std::string_view line) mutable {
            moves_ += line.find("move") != std::string_view::npos || line.starts_with("MOV") ? 1 : 0;
            return GetParam() == StageKind::Zaber ? zaber.handle(line) : pi.handle(line);
        };
        server_ = serial ? std::make_unique<emulator::LineServer>(handler)
                         : std::make_unique<emulator::LineServer>(handler, "127.0.0.1", 0);
        std::string text;
        for (int number = 1; const char* name : {"x", "y"}) {
            const bool isZaber = GetParam() == StageKind::Zaber;
            text += fmt::format(
                "[stage.{}]\naddress = '{}'\ncontroller = '{}'\n{} = {}\nmicrostep_um = {}\nmin_mm = 5\nmax_mm = "
                "400\n",
                name, server_->address(), isZaber ? "zaber" : "pi", isZaber ? "device" : "axis", number++,
                emulator::ZaberModel::kMicrostepUm);
        }
        scratch().write("stage.toml", text);
    }

    Arguments with(Arguments arguments) {
        arguments.insert(arguments.end(), {"--settings", scratch() / "stage.toml"});
        return arguments;
    }

    nlohmann::json x() { return done(with({"stage", "status"})).at("axes").at(0); }

    /// A move that would take ten seconds. It returns once the stage has been told.
    pid_t startLongMove(bool serial) {
        serve({.mmPerSecond = 30}, serial);
        done(with({"stage", "home"}));
        const pid_t process = start(with({"stage", "move", "x=300"}), "move");
        EXPECT_TRUE(eventually([&] { return moves() > 0; }));
        return process;
    }

    [[nodiscard]] int moves() const { return moves_; }
    void unplug() { server_.reset(); }

private:
    std::atomic<int> moves_ = 0;
    std::unique_ptr<emulator::LineServer> server_;
};

INSTANTIATE_TEST_SUITE_P(Each, Stages, testing::Values(StageKind::Zaber, StageKind::Pi),
                         [](const auto& each) { return each.param == StageKind::Zaber ? "Zaber" : "Pi"; });

TEST_P(Stages, MoveOnceTheyAreHomed) {
    serve({.mmPerSecond = 500}, true);
    EXPECT_EQ(x().at("mm"), nullptr);
    EXPECT_THAT(failure(with({"stage", "move", "x=20"}), 1), HasSubstr("`beambench stage home x`"));
    done(with({"stage", "home"}));
    const nlohmann::json axes = done(with({"stage", "move", "x=112.5", "y=75"})).at("axes");
    EXPECT_NEAR(axes.at(0).at("mm"), 112.5, 1e-3);
    EXPECT_NEAR(axes.at(1).at("mm"), 75, 1e-3);
    EXPECT_EQ(axes.at(0).at("emulated"), true);
    done(with({"stage", "move", "x=-2.5", "--by"}));
    EXPECT_NEAR(x().at("mm"), 110, 1e-3);
    EXPECT_THAT(logged({"--kind", "stage"}), Contains("the stage was moved to x = 112.5 mm, y = 75 mm"));
}

TEST_P(Stages, NothingMovesUnlessAllTargetsAreWithinTheLimits) {
    serve({.mmPerSecond = 500});
    done(with({"stage", "home"}));
    for (const char* target : {"y=4.9", "y=401", "y=nan", "y", "z=10", "X=30"}) {
        failure(with({"stage", "move", "x=20", target}), 2);
    }
    EXPECT_THAT(failure(with({"stage", "move", "x=20", "--set", "stage.x.max_mm=5"}), 2),
                HasSubstr("no room to move"));
    EXPECT_EQ(moves(), 0);
    EXPECT_THAT(failure(with({"stage", "move", "x=301"}), 1), HasSubstr("refuses"));
}

TEST_P(Stages, AStallStopsBothAxesAndIsOvercomeByAnotherMove) {
    serve({.mmPerSecond = 40, .obstacleMm = 10.5});
    done(with({"stage", "home"}));
    const Outcome stalled = call(with({"stage", "move", "x=300", "y=300"}));
    EXPECT_EQ(stalled.status, 1);
    EXPECT_THAT(errorOf(stalled), testing::AllOf(HasSubstr("x is at 10.500 mm"), HasSubstr("stall")));
    EXPECT_THAT(column(stalled.json.at("axes"), "moving"), ElementsAre("false", "false"));
    done(with({"stage", "move", "x=6"}));
}

TEST_P(Stages, AnInterruptStopsThem) {
    const pid_t process = startLongMove(false);
    EXPECT_THAT(failure(with({"stage", "move", "y=10"}), 1), HasSubstr("is in use by"));
    kill(process, SIGINT);
    EXPECT_EQ(finish(process, "move").status, 1);
    EXPECT_EQ(x().at("moving"), false);
    EXPECT_LT(x().at("mm"), 299);
}

TEST_P(Stages, StopWorksWhileAnotherProgramHasThePort) {
    const pid_t process = startLongMove(true);
    done(with({"stage", "stop"}));
    EXPECT_THAT(errorOf(finish(process, "move")), HasSubstr("stage stop"));
    EXPECT_EQ(x().at("moving"), false);
}

TEST_P(Stages, OneThatCannotBeStoppedIsSaidToBeMoving) {
    const pid_t process = startLongMove(false);
    unplug();
    EXPECT_THAT(errorOf(finish(process, "move")), HasSubstr("MAY STILL BE MOVING"));
}

TEST_P(Stages, ARunStoresThePositionsOrRaisesAnAlarm) {
    serve({.mmPerSecond = 500});
    done(with(run({"--fills", "2"})));
    EXPECT_THAT(logged({"--kind", "alarm", "--find", "stage_x"}),
                ElementsAre(HasSubstr("does not know where it is")));
    done(with({"stage", "home"}));
    done(with({"stage", "move", "x=50", "y=60"}));
    const nlohmann::json readings = done({"inspect", done(with(run({"--fills", "2"}))).at("file")}).at("readings");
    EXPECT_NEAR(readings.at("stage_x_mm_min"), 50, 1e-3);
    EXPECT_NEAR(readings.at("stage_y_mm_max"), 60, 1e-3);
    EXPECT_THAT(column(done({"runs", "diff", "1", "2"}).at("differences"), "name"),
                Contains("mean of stage_x_mm"));
}

TEST(StageLimits, AreClosedToRemoteClients) {
    for (const char* key : {"stage.x.max_mm", "stage.x.address", "bias.pmt.max_volts", "bias.pmt.address"}) {
        EXPECT_FALSE(bench::net::clientMayChange(key)) << key;
    }
}

TEST(ZaberReplies, AlertsAreSkippedAndChecksumsChecked) {
    EXPECT_FALSE(ZaberAxis::parse("!01 0 IDLE --").has_value());
    EXPECT_FALSE(ZaberAxis::parse("#01 0 some information").has_value());
    // The example of Zaber's manual.
    EXPECT_EQ(ZaberAxis::parse("@01 0 OK IDLE -- 0:8D").value_or(ZaberAxis::Reply{}).data, "0");
    EXPECT_THROW(std::ignore = ZaberAxis::parse("@01 0 OK IDLE -- 1:8D"), DeviceError);
}

TEST(ZaberReplies, DamagedOnesAreRefusedOrRead) {
    EXPECT_TRUE(rc::check([] {
        try {
            const std::optional<ZaberAxis::Reply> reply = ZaberAxis::parse(mutated("@01 1 OK BUSY WR 604724"));
            RC_ASSERT((!reply || !reply->data.empty()));
        } catch (const DeviceError&) {
            RC_SUCCEED();
        }
    }));
}

TEST(StageModels, NoLineMovesAnAxisThatIsNotHomed) {
    EXPECT_TRUE(rc::check([] {
        emulator::ZaberModel zaber({});
        std::ignore = zaber.handle(mutated("/1 1 07 move abs 1234\r"));
        RC_ASSERT(zaber.handle("/1 1").value_or("") == "@01 1 OK IDLE WR 0\r");
        emulator::PiModel pi({});
        std::ignore = pi.handle("SVO 1 1 2 1");
        std::ignore = pi.handle(mutated("MOV 1 12.5 2 20"));
        RC_ASSERT(pi.handle("MOV? 1").value_or("") == "1=0.0000000");
    }));
}

}  // namespace
}  // namespace beambench::test
