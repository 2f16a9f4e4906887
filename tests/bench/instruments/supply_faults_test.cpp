// Supplies that answer, but cannot give the bias: an open interlock, another command set, an output that is stuck.

#include <gmock/gmock.h>

#include "bench/support/guarded.hpp"
#include "boards/instruments/line_server.hpp"
#include "boards/instruments/models.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using emulator::SupplyCommands;
using emulator::SupplyKind;
using testing::AllOf;
using testing::HasSubstr;

class FaultySupply : public Cli {
protected:
    /// Serves a supply, which is on if `volts` is above 0.
    void serve(const emulator::SupplySettings& settings, double volts = 0) {
        state_.update([&](State& state) {
            state = {std::make_unique<emulator::SupplyModel>(settings, 65)};
            state.model->output() = {volts > 0 ? 1.0 : 0.0, volts, 1e-3};
        });
    }

    void tell(std::string_view line) { std::ignore = handle(line); }
    void ignoreQuery(const std::string& query) {
        state_.update([&](State& state) { state.ignored = query; });
    }

    Outcome command(const Arguments& arguments, std::vector<std::string> settings = {}) {
        settings.insert(settings.begin(), {"supply.address=" + server_.address(), "supply.volts_per_second=2000"});
        return call(withSettings(arguments, settings));
    }

    /// What `doctor` says of the supply, as JSON.
    std::string diagnosis(const std::vector<std::string>& settings = {}) {
        return command({"doctor"}, settings).json.at("supply").dump();
    }

    double highestSetVolts() { return figure(&State::highestVolts); }

    void expectRampedToOff() {
        EXPECT_LE(figure(&State::largestStep), 1.001);
        state_.update(
            [](State& state) { EXPECT_THAT(state.model->output(), testing::FieldsAre(0, 0, testing::_)); });
    }

private:
    struct State {
        std::unique_ptr<emulator::SupplyModel> model;
        std::string ignored;
        double highestVolts = 0;
        double largestStep = 0;
    };

    double figure(double State::* which) {
        double value = 0;
        state_.update([&](State& state) { value = state.*which; });
        return value;
    }

    std::optional<std::string> handle(std::string_view line) {
        std::optional<std::string> reply;
        state_.update([&](State& state) {
            const auto volts = [&] { return state.model->output().on * state.model->output().volts; };
            const double before = volts();
            reply = line == state.ignored ? std::nullopt : state.model->handle(line);
            state.highestVolts = std::max(state.highestVolts, volts());
            state.largestStep = std::max(state.largestStep, std::abs(volts() - before));
        });
        return reply;
    }

    bench::Guarded<State> state_;
    emulator::LineServer server_{[this](std::string_view line) { return handle(line); }, "127.0.0.1", 0};
};

TEST_F(FaultySupply, AnOpenInterlockIsNamedBeforeTheRampBegins) {
    serve({.interlock = emulator::Interlock::Open});
    const Outcome set = command({"bias", "set", "67.5"});
    EXPECT_EQ(set.status, 1);
    EXPECT_THAT(errorOf(set), AllOf(HasSubstr("interlock"), HasSubstr("rear panel")));
    EXPECT_EQ(highestSetVolts(), 0);
}

TEST_F(FaultySupply, AnOpenInterlockAllowsALowBias) {
    serve({.interlock = emulator::Interlock::Open});
    EXPECT_EQ(command({"bias", "set", "30"}).json.at("volts"), 30);
    EXPECT_THAT(diagnosis(), HasSubstr("\"ok\""));
}

TEST_F(FaultySupply, DoctorNamesAnOpenInterlock) {
    serve({.interlock = emulator::Interlock::Open});
    EXPECT_THAT(diagnosis({"supply.volts=67.5"}), AllOf(HasSubstr("problem"), HasSubstr("rear panel")));
}

TEST_F(FaultySupply, AnOpenInterlockThatIsNotReportedStillFailsTheRamp) {
    serve({.interlock = emulator::Interlock::Open});
    ignoreQuery(":OUTP:INT:TRIP?");
    EXPECT_THAT(errorOf(command({"bias", "set", "60"}, {"slow.timeout_ms=500"})), HasSubstr("40.00 V measured"));
    expectRampedToOff();
}

TEST_F(FaultySupply, AnotherCommandSetIsNamedWithTheRemedy) {
    for (const auto& [commands, name] :
         {std::pair{SupplyCommands::Tsp, "TSP"}, {SupplyCommands::Scpi2400, "SCPI 2400"}}) {
        serve({.commands = commands});
        const auto namesIt = AllOf(HasSubstr(name), HasSubstr("Settings > Command Set"));
        EXPECT_THAT(errorOf(command({"bias", "set", "20"})), namesIt);
        EXPECT_THAT(diagnosis(), AllOf(HasSubstr("problem"), namesIt));
        EXPECT_EQ(highestSetVolts(), 0);
    }
}

TEST_F(FaultySupply, ARampThatTheOutputDoesNotFollowEndsWithTheBiasOff) {
    for (const SupplyKind kind : {SupplyKind::Keithley2450, SupplyKind::Bk9124}) {
        serve({.kind = kind, .stuckVolts = 12});
        const Outcome set = command({"bias", "set", "60"});
        EXPECT_EQ(set.status, 1);
        EXPECT_EQ(set.json.at("held"), false);
        EXPECT_THAT(errorOf(set), HasSubstr("13.00 V is set, and 12.00 V measured"));
        EXPECT_EQ(highestSetVolts(), 13);
        expectRampedToOff();
    }
}

TEST_F(FaultySupply, AReadBackThatSomebodySwitchedOffHidesNoFault) {
    serve({}, 5);
    tell("SOUR:VOLT:READ:BACK OFF;:SOUR:VOLT:PROT PROT10");
    EXPECT_THAT(errorOf(command({"bias", "set", "20"})), HasSubstr("10.00 V measured"));
}

TEST_F(FaultySupply, AWiderToleranceAcceptsACoarseReading) {
    serve({.stuckVolts = 19.7});
    EXPECT_EQ(command({"bias", "set", "20"}, {"slow.volts_tolerance=0.5"}).status, 0);
}

TEST_F(FaultySupply, DoctorNamesAnOutputThatDoesNotFollow) {
    serve({.kind = SupplyKind::Bk9124, .stuckVolts = 12}, 20);
    EXPECT_THAT(diagnosis(), HasSubstr("does not follow"));
}

TEST_F(FaultySupply, AProcedureDoesNotMeasureAtAWrongBias) {
    const Outcome outcome =
        call(procedure({"dead_hot"}, {"emulator.stuck_volts=66", "supply.volts_per_second=2000"}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.json.dump(), HasSubstr("does not follow"));
}

TEST_F(FaultySupply, NoFaultKeepsTheBiasFromGoingOff) {
    for (const emulator::SupplySettings& fault : {emulator::SupplySettings{.interlock = emulator::Interlock::Open},
                                                  {.commands = SupplyCommands::Tsp},
                                                  {.commands = SupplyCommands::Scpi2400},
                                                  {.stuckVolts = 12}}) {
        serve(fault, 60);
        EXPECT_EQ(command({"bias", "off"}).status, 0);
        expectRampedToOff();
    }
}

TEST_F(FaultySupply, AStuckOutputMayBeSetToZero) {
    serve({.stuckVolts = 12}, 60);
    EXPECT_EQ(command({"bias", "set", "0"}).status, 0);
}

TEST_F(FaultySupply, ASupplyThatHidesItsCommandSetStillGoesOff) {
    serve({}, 20);
    ignoreQuery("*LANG?");
    EXPECT_EQ(command({"bias", "off"}, {"slow.timeout_ms=500"}).status, 0);
    expectRampedToOff();
}

}  // namespace
}  // namespace beambench::test
