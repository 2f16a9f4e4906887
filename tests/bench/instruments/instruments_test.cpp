// SCPI over TCP and a serial line, the bias's ramps and limits, and the slow control.

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>

#include "bench/instruments/bias.hpp"
#include "bench/instruments/instrument_reader.hpp"
#include "bench/support/guarded.hpp"
#include "db/sqlite/slow_log.hpp"
#include "drivers/instruments/scpi_supply.hpp"
#include "support/cli.hpp"
#include "support/supply.hpp"

namespace beambench::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Instruments, BothSuppliesWorkOverBothTransports) {
    for (const char* model : {"emulator.supply_model=keithley2450", "emulator.supply_model=bk9124"}) {
        for (const bool serial : {false, true}) {
            const bench::EmulatedInstrument served(bench::InstrumentKind::Supply,
                                                   bench::loadSettings({}, {model}).emulator, {.serial = serial});
            SCOPED_TRACE(model + served.address());
            instruments::ScpiSupply supply(served.address(), 5s);
            supply.limitCurrent(50e-6);
            supply.switchOn(70);
            supply.setVolts(66);
            EXPECT_THAT(supply.status(),
                        testing::FieldsAre(true, 66, 66, testing::DoubleNear(19.46e-6, 0.15e-6), false));
            supply.setVolts(68);
            EXPECT_TRUE(supply.status().tripped);
            EXPECT_THAT([&] { supply.setVolts(300); }, ThrowsMessage<DeviceError>(HasSubstr("out of range")));
            supply.switchOff();
            EXPECT_FALSE(supply.status().on);
        }
    }
}

/// An instrument of no known model. It answers only *IDN? and BIG?.
class OddInstrument : public testing::Test {
protected:
    [[nodiscard]] const std::string& address() const { return server_.address(); }
    [[nodiscard]] std::vector<std::string> heard() const { return heard_.copy(); }

private:
    std::optional<std::string> handle(std::string_view line) {
        heard_.update([&](auto& lines) { lines.emplace_back(line); });
        if (line == "*IDN?") {
            return "ACME,7,2450,9124";
        }
        return line == "BIG?" ? std::optional<std::string>("+9.9E37") : std::nullopt;
    }

    bench::Guarded<std::vector<std::string>> heard_;
    emulator::LineServer server_{[this](std::string_view line) { return handle(line); }, "127.0.0.1", 0};
};

TEST_F(OddInstrument, IsSentNoCommandMeantForASupply) {
    EXPECT_THAT([&] { instruments::ScpiSupply(address(), 5s).setVolts(1); },
                ThrowsMessage<DeviceError>(HasSubstr("not a 2450 or 9124")));
    EXPECT_THAT(heard(), testing::ElementsAre("*IDN?"));
}

TEST_F(OddInstrument, IsNeverSentTwoCommandsInOneMessage) {
    instruments::Scpi scpi(address(), 5s);
    EXPECT_THROW(scpi.ask("A?;OUTP 1"), InputError);
    EXPECT_THROW(scpi.send("A\nOUTP 1"), InputError);
    EXPECT_THAT(heard(), testing::IsEmpty());
}

TEST_F(OddInstrument, ItsOverflowValueIsAnError) {
    EXPECT_THAT([&] { instruments::Scpi(address(), 5s).askNumber("BIG?"); },
                ThrowsMessage<DeviceError>(HasSubstr("out of its range")));
}

TEST_F(OddInstrument, ItsSilenceIsAnError) {
    EXPECT_THAT([&] { instruments::Scpi(address(), 500ms).ask("QUIET?"); },
                ThrowsMessage<DeviceError>(HasSubstr("no reply within 500 ms")));
}

TEST(Instruments, AMalformedAddressIsRefused) {
    for (const char* bad :
         {"usb:5e6", "usb:x:y", "serial:", "serial:/dev/x@fast", "/dev/ttyS0", "tcp:", "host:port"}) {
        EXPECT_THROW(std::ignore = instruments::parseAddress(bad), InputError) << bad;
    }
}

class BiasTest : public Cli {
protected:
    static Arguments quick(const Arguments& arguments, std::vector<std::string> settings = {}) {
        settings.insert(settings.begin(), "supply.volts_per_second=2000");
        return withSettings(arguments, settings);
    }

    int islands() { return call(run({"--fills", "2"})).json.at("islands"); }
};

TEST_F(BiasTest, AVoltageBeyondTheLimitIsRefusedBeforeTheSupplyIsTouched) {
    const WatchedSupply supply;
    EXPECT_EQ(call(quick({"bias", "set", "70.5"}, {supply.setting()})).status, 2);
    EXPECT_EQ(call(quick({"bias", "set", "nan"}, {supply.setting()})).status, 2);
    EXPECT_TRUE(supply.voltages().empty());
}

TEST_F(BiasTest, IsRampedInStepsEvenIfTheSupplyDropsOut) {
    WatchedSupply supply;
    EXPECT_EQ(call(quick({"bias", "set"}, {supply.setting()})).json.at("volts"), 67.5);
    supply.fallSilent(3);
    EXPECT_EQ(call(quick({"bias", "off"}, {supply.setting(), "slow.timeout_ms=300"})).json.at("on"), false);
    EXPECT_EQ(std::ranges::max(supply.voltages()), 67.5);
    EXPECT_LE(supply.largestStep(), 1.001);
}

TEST_F(BiasTest, AHeldBiasSetsTheGainOfLaterRuns) {
    const int nominal = islands();
    ASSERT_EQ(call(quick({"bias", "set", "65.3"})).status, 0);
    EXPECT_LT(islands(), 0.8 * nominal);
    const Outcome status = call({"bias", "status"});
    EXPECT_EQ(status.json.at("volts"), 65.3);
    EXPECT_FALSE(status.json.contains("warning"));
    ASSERT_EQ(call(quick({"bias", "set"})).status, 0);
    EXPECT_EQ(islands(), nominal);
}

TEST_F(BiasTest, WarmSensorsHaveLessGain) {
    EXPECT_LT(call(run({"--fills", "2"}, {"emulator.celsius=62"})).json.at("islands"), 0.8 * islands());
}

TEST_F(BiasTest, WithTheBuiltInSupplyOffOnlyARunHasTheNominalBias) {
    const bench::Settings settings;
    const std::filesystem::path database = scratch() / "bench.sqlite";
    const bench::LabPlug accepting = [](const std::string& /*line*/) { return true; };
    for (const auto& [work, volts] :
         {std::pair{bench::Lab::Work::Run, 67.5}, {bench::Lab::Work::Commissioning, 0.0}}) {
        const bench::Instruments devices(settings, database, bench::labAround({accepting}, work));
        EXPECT_EQ(bench::InstrumentReader(devices, settings.slow, database).poll().conditions.biasVolts, volts);
    }
}

TEST_F(BiasTest, IsRampedDownAfterATrip) {
    const Outcome trip = call(quick({"bias", "set"}, {"emulator.short_volts=30"}));
    EXPECT_EQ(trip.status, 1);
    EXPECT_THAT(trip.json.at("error").get<std::string>(), HasSubstr("tripped"));
    EXPECT_EQ(trip.json.at("on"), false);
}

TEST_F(BiasTest, IsRampedDownAfterASignal) {
    const WatchedSupply supply;
    for (const Arguments& command :
         {Arguments{"bias", "set"}, {"procedure", "timing", "--out", scratch() / "reports"}}) {
        const pid_t process = start(withSettings(command, {supply.setting()}));
        ASSERT_TRUE(eventually([&] { return !supply.voltages().empty() && supply.voltages().back() > 3; }));
        kill(process, SIGTERM);
        EXPECT_EQ(finish(process).status, 1);
        EXPECT_EQ(supply.voltages().back(), 0);
    }
    EXPECT_LE(supply.largestStep(), 1.001);
}

TEST_F(BiasTest, SlowControlKeepsAHistory) {
    ASSERT_EQ(call(quick({"bias", "set"})).status, 0);
    const Outcome hot = call(run({"--fills", "2"}, {"emulator.celsius=40", "slow.max_microamps=100"}));
    EXPECT_THAT(hot.json.at("alarms").get<std::vector<std::string>>(),
                testing::ElementsAre(HasSubstr("bias_current"), HasSubstr("temperature")));
    const Outcome history = call({"slow", "history", "--out", scratch() / "history.csv"});
    EXPECT_EQ(history.json.at("emulated_bias_volts").at("last"), 67.5);
    EXPECT_EQ(history.json.at("emulated_celsius").at("max"), 40);
    EXPECT_EQ(history.json.at("alarms").size(), 2);
    EXPECT_GE(linesOf(scratch() / "history.csv").size(), 5);
}

TEST_F(BiasTest, SlowWatchReportsTheLatestReading) {
    EXPECT_EQ(call({"slow", "watch", "--seconds", "0.01"}).json.at("celsius"), 25);
}

TEST_F(BiasTest, ASilentSupplyHoldsUpNoRun) {
    // Every fill is written while the supply's first reply is still awaited.
    WatchedSupply mute;
    mute.fallSilent(1000);
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    bench->send(request(5, {mute.setting(), "slow.timeout_ms=4000"}));
    ASSERT_TRUE(eventually([&] { return bench->snapshot().run.value_or(bench::RunStatus{}).fills.written == 5; }));
    EXPECT_TRUE(bench->snapshot().run.value_or(bench::RunStatus{}).alarms.empty());
    EXPECT_THAT(awaitEnd(*bench).run.value_or(bench::RunStatus{}).alarms,
                testing::ElementsAre(HasSubstr("no reply")));
}

TEST_F(BiasTest, AServedSupplyActsOnAServedCrate) {
    const auto crate = bench::serveEmulator(smallSettings({"emulator.ipbus_port=0", "emulator.data_port=0"}));
    const pid_t served = start(
        {"emulate", "supply", "--port", "0", "--crate", crate->amc13Address(), "--seconds", "200"}, "served");
    ASSERT_TRUE(eventually([&] { return contentOf(scratch() / "served").ends_with('\n'); }));
    const std::vector<std::string> bench{
        "crate.amc13=" + crate->amc13Address(), "crate.link=" + crate->linkAddress(),
        "supply.address=" +
            nlohmann::json::parse(contentOf(scratch() / "served")).at("address").get<std::string>()};
    EXPECT_EQ(call(run({"--fills", "2"}, bench)).json.at("islands"), 0);
    EXPECT_EQ(call(quick({"bias", "set"}, bench)).status, 0);
    EXPECT_GT(call(run({"--fills", "2"}, bench)).json.at("islands"), 20);
    kill(served, SIGTERM);
    EXPECT_EQ(finish(served, "served").status, 0);
}

}  // namespace
}  // namespace beambench::test
