// The Keithley 2410, CAEN's N1470, and several supplies at one bench.

#include <csignal>

#include "boards/instruments/caen_model.hpp"
#include "records_fixture.hpp"
#include "support/mutation.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using emulator::SupplyKind;
using testing::ElementsAre;
using testing::HasSubstr;

class Supplies : public Records {
protected:
    /// Serves a supply on a serial port. A CAEN's channels ramp at their highest speed.
    void serve(const emulator::SupplySettings& settings) {
        server_.reset();
        if (settings.kind == SupplyKind::CaenN1470) {
            model_ = std::make_unique<emulator::CaenModel>(settings, 65);
            for (const char* setting :
                 {"0,PAR:RUP", "0,PAR:RDW", "1,PAR:RUP", "1,PAR:RDW", "2,PAR:RUP", "2,PAR:RDW"}) {
                tell(fmt::format("$BD:00,CMD:SET,CH:{},VAL:500", setting));
            }
        } else {
            model_ = std::make_unique<emulator::SupplyModel>(settings, 65);
        }
        server_ = std::make_unique<emulator::LineServer>([this](std::string_view line) { return tell(line); });
        std::string text =
            fmt::format("[supply]\naddress = '{}{}'\nvolts_per_second = 2000\nstep_volts = 7\n",
                        settings.kind == SupplyKind::CaenN1470 ? "caen:0:0:" : "", server_->address());
        for (int channel = 1; settings.kind == SupplyKind::CaenN1470 && channel <= 2; ++channel) {
            text += fmt::format(
                "[bias.pmt{0}]\naddress = 'caen:0:{0}:{1}'\nvolts = 200\nmax_volts = 900\nvolts_per_second = "
                "400\nstep_volts = 20\n",
                channel, server_->address());
        }
        scratch().write("supplies.toml", text);
    }

    std::optional<std::string> tell(std::string_view line) {
        const std::scoped_lock lock(mutex_);
        return model_->handle(line);
    }

    double caenVolts(int channel) {
        const std::string reply = tell(fmt::format("$BD:00,CMD:MON,CH:{},PAR:VMON", channel)).value_or("");
        return std::stod(reply.substr(reply.rfind(':') + 1));
    }

    Arguments with(Arguments arguments) {
        arguments.insert(arguments.end(), {"--settings", scratch() / "supplies.toml"});
        return arguments;
    }

private:
    std::mutex mutex_;
    std::unique_ptr<emulator::InstrumentModel> model_;
    std::unique_ptr<emulator::LineServer> server_;
};

TEST_F(Supplies, EachIsRampedUpReadAndRampedDown) {
    for (const SupplyKind kind : {SupplyKind::Keithley2410, SupplyKind::CaenN1470}) {
        serve({kind});
        const nlohmann::json on = done(with({"bias", "set", "67.5"}));
        EXPECT_EQ(on.at("volts"), 67.5);
        EXPECT_NEAR(on.at("microamps"), 125.7, 0.1);
        EXPECT_EQ(on.at("emulated"), true);
        EXPECT_FALSE(done(with({"bias", "status"})).contains("warning"));
        EXPECT_EQ(done(with({"bias", "off"})).at("volts"), 0);
    }
}

TEST_F(Supplies, AShortCircuitTripsEachAndEndsAtZero) {
    for (const SupplyKind kind : {SupplyKind::Keithley2410, SupplyKind::CaenN1470}) {
        serve({.kind = kind, .shortVolts = 30});
        const Outcome outcome = call(with({"bias", "set", "67.5"}));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(errorOf(outcome), HasSubstr("tripped"));
        EXPECT_EQ(outcome.json.at("on"), false);
    }
}

TEST_F(Supplies, A2410ThatWasLeftInAnotherFormatIsStillRampedDown) {
    serve({SupplyKind::Keithley2410});
    done(with({"bias", "set", "20"}));
    tell(":FORM:ELEM CURR,TIME");
    EXPECT_THAT(failure(with({"bias", "status"}), 1), HasSubstr("is set to report CURR,TIME"));
    EXPECT_EQ(done(with({"bias", "off"})).at("on"), false);
}

TEST_F(Supplies, WhatACaenCannotGiveIsRefusedBeforeTheRamp) {
    serve({SupplyKind::CaenN1470});
    tell("$BD:00,CMD:SET,CH:0,PAR:MAXV,VAL:50");
    EXPECT_THAT(failure(with({"bias", "set", "60"}), 1), HasSubstr("MAXV at 50 V"));
    EXPECT_THAT(failure(with({"bias", "set", "40.25"}), 1), HasSubstr("tenths of a volt"));
    EXPECT_THAT(failure({"bias", "set", "5", "--set", "supply.address=caen:0:tcp:localhost"}, 2),
                HasSubstr("caen:BOARD:CHANNEL:"));
    serve({.kind = SupplyKind::CaenN1470, .interlock = emulator::Interlock::Open});
    EXPECT_THAT(failure(with({"bias", "set", "20"}), 1), HasSubstr("interlock"));
}

TEST_F(Supplies, OffWaitsForACaenThatFallsSlowly) {
    serve({SupplyKind::CaenN1470});
    done(with({"bias", "set", "20"}));
    tell("$BD:00,CMD:SET,CH:0,PAR:RDW,VAL:20");
    done(with({"bias", "off"}));
    EXPECT_EQ(caenVolts(0), 0);
}

TEST_F(Supplies, EachChannelHasItsOwnLimitsReadingsAndAlarms) {
    serve({SupplyKind::CaenN1470});
    EXPECT_THAT(failure(with({"bias", "set", "200"}), 2), HasSubstr("supply.max_volts"));
    EXPECT_THAT(failure(with({"bias", "set", "901", "--supply", "pmt1"}), 2), HasSubstr("bias.pmt1.max_volts"));
    EXPECT_THAT(failure(with({"bias", "set", "--supply", "pmt3"}), 2), HasSubstr("pmt1"));
    const pid_t other = start(with({"bias", "set", "300", "--supply", "pmt2"}), "other");
    done(with({"bias", "set", "--supply", "pmt1"}));
    EXPECT_EQ(finish(other, "other").status, 0);
    done(with({"bias", "set", "60"}));
    EXPECT_THAT(column(done(with({"bias", "status"})).at("supplies"), "volts"),
                ElementsAre("60.0", "200.0", "300.0"));

    tell("$BD:00,CMD:SET,CH:2,PAR:OFF");
    const Outcome watched = call(with({"slow", "watch", "--seconds", "0.2"}));
    EXPECT_EQ(watched.json.at("bias_volts_pmt1"), 200);
    EXPECT_THAT(watched.json.at("alarms"),
                ElementsAre(HasSubstr("bias_off_pmt2: the bias was set to 300 V, and is off")));

    // Without the settings, the database still knows all three.
    EXPECT_EQ(done({"bias", "off"}).at("supplies").size(), 3);
    EXPECT_EQ(caenVolts(0) + caenVolts(1), 0);
}

TEST_F(Supplies, AFurtherOneGoesDownAtAnInterruptAndWithoutADatabase) {
    const WatchedSupply supply;
    const auto named = [&](Arguments arguments, const char* speed) {
        return withSettings(std::move(arguments), {"bias.b.address=" + supply.address(),
                                                   std::string("bias.b.volts_per_second=") + speed});
    };
    const pid_t process = start(named({"bias", "set", "60", "--supply", "b"}, "2"), "slow");
    ASSERT_TRUE(eventually([&] { return supply.volts() > 0.5; }));
    kill(process, SIGINT);
    EXPECT_EQ(finish(process, "slow").status, 1);
    EXPECT_EQ(supply.volts(), 0);
    EXPECT_LE(supply.fastestStep(), 2.01);

    done(named({"bias", "set", "20", "--supply", "b"}, "2000"));
    call(named(
        {"bias", "off", "--db", scratch().write("damaged", "no database, at a length that could pass for one")},
        "2000"));
    EXPECT_EQ(supply.volts(), 0);
    EXPECT_LE(supply.largestStep(), 1);
}

TEST(CaenModel, AnswersAnyLineInItsOwnFormOrNotAtAll) {
    EXPECT_TRUE(rc::check([] {
        emulator::CaenModel model({SupplyKind::CaenN1470}, 65);
        const std::string reply =
            model.handle(mutated("$BD:00,CMD:SET,CH:1,PAR:VSET,VAL:67.5\r")).value_or("#BD:00,CMD:OK\r");
        RC_ASSERT(reply.starts_with("#BD:00,"));
        RC_ASSERT((reply.ends_with(":OK\r") || reply.ends_with(":ERR\r")));
    }));
}

}  // namespace
}  // namespace beambench::test
