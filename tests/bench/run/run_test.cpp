// Healthy runs and replays, from the source to the file and the database.

#include <gmock/gmock.h>

#include <cmath>

#include "bench/support/host_clock.hpp"
#include "db/inspect.hpp"
#include "db/sqlite/database.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using bench::State;
using testing::ElementsAre;
using testing::HasSubstr;
using Runs = RunTest;

db::MidasContent midasContent(const std::filesystem::path& file) {
    const db::Inspection found = db::inspect(file);
    EXPECT_EQ(found.cut, "");
    return std::get<db::MidasContent>(found.content);
}

TEST_F(Runs, GiveTheSameResultsFromEveryKindOfSource) {
    for (const char* variant : {"crate.channels=5", "crate.channels=54", "calo.islands=truncated",
                                "calo.islands=per_crystal", "calo.polarity=negative"}) {
        SCOPED_TRACE(variant);
        const std::vector<std::string> settings{variant, "record.raw_prescale=1", "calo.histogram_flush=2",
                                                "crate.samples=4000"};
        const auto live = take(request(3, settings)).files.at(0);
        ASSERT_GT(table(live, "islands").size(), 10);
        const std::string name = variant;
        for (const auto& input :
             {live, simulate(name + ".npy", 3, settings), simulate(name + ".amc13", 3, settings)}) {
            bench::RunRequest again = request(std::nullopt, settings);
            again.replay = input;
            again.setup.backend = input == live ? Backend::Reference : Backend::Auto;
            const auto replayed = take(again).files.at(0);
            for (const char* kind : {"samples", "qsum", "pedestals", "histogram"}) {
                EXPECT_EQ(table(replayed, kind), table(live, kind)) << input << ' ' << kind;
            }
        }
    }
}

TEST_F(Runs, StoreEachFillInG2sFormat) {
    const std::int64_t before = bench::unixNowNs();
    const bench::RunStatus run =
        take(request(20, {"record.raw_prescale=8", "calo.histogram_flush=15", "crate.buffer_fills=500"}));
    const std::map<std::string, std::uint64_t> banks{
        {"CA01", 20}, {"CB01", 20}, {"CC01", 20}, {"CD01", 20}, {"CE01", 20}, {"CF01", 20}, {"CG01", 20},
        {"CI01", 24}, {"CM01", 2},  {"CN01", 20}, {"CP01", 20}, {"CQ01", 2},  {"CR01", 3},  {"CS01", 20},
        {"CT01", 20}, {"CY01", 20}, {"CZ01", 20}, {"LA01", 2},  {"LC01", 2},  {"LR01", 2},  {"LZ01", 2},
        {"PA01", 2},  {"PC01", 2},  {"PR01", 2},  {"PZ01", 2}};
    EXPECT_EQ(midasContent(run.files.at(0)).banksByName, banks);
    const auto fills = storedFills(run.files[0]);
    EXPECT_EQ(fills.at(8).info.trigger, 11);
    EXPECT_EQ(fills.at(8).info.clock, 1600000);
    EXPECT_EQ(fills.at(8).info.clockInSync != 0, bench::hostClockInSync());
    EXPECT_GT(fills.at(0).info.unixNs, before);
    EXPECT_LT(fills.at(19).info.unixNs, bench::unixNowNs());
}

TEST_F(Runs, StoreEachChannelsMeasuredBaseline) {
    take(request(100, {"trigger.rate_hz=1000"}));
    const emulator::CrateDetector detector = bench::makeDetector(smallSettings());
    db::Database database(scratch() / "bench.sqlite");
    const auto rows = database.connection().query(
        "SELECT pedestal, noise, board_serial, board_channel, emulated FROM pedestals ORDER BY channel");
    ASSERT_EQ(rows.size(), 7);
    for (std::size_t c = 0; c < rows.size(); ++c) {
        EXPECT_NEAR(std::get<double>(rows[c][0]), detector.truth(c).pedestal, 0.1);
        EXPECT_NEAR(std::get<double>(rows[c][1]), std::hypot(detector.truth(c).noise, std::sqrt(1.0 / 12)), 0.08);
        EXPECT_EQ(std::get<std::int64_t>(rows[c][2]), 101 + (c / 5));
        EXPECT_EQ(std::get<std::int64_t>(rows[c][3]), c % 5);
        EXPECT_EQ(std::get<std::int64_t>(rows[c][4]), 1);
    }
    EXPECT_EQ(database.connection().queryInteger(
                  "SELECT fills_written FROM runs WHERE ended >= started AND error IS NULL"),
              100);
}

TEST_F(Runs, FromTheLocalGeneratorAskForExactlyTheirFills) {
    const bench::RunStatus run = take(request(19, {"trigger.source=local"}));
    EXPECT_EQ(run.fills.written, 19);
    EXPECT_EQ(run.source.laserEvents, 0);
    EXPECT_EQ(run.source.triggersAfterEnd, 0);
}

TEST_F(Runs, FromTheFrontPanelMakeAFillOfEachParticle) {
    const bench::RunStatus run =
        take(request(120, {"trigger.source=front_panel", "trigger.readout_hz=50", "crate.channels=54"}));
    const auto fills = storedFills(run.files.at(0));
    ASSERT_EQ(fills.size(), 120);
    EXPECT_FALSE(run.lostData());
    EXPECT_LT(midasContent(run.files[0]).banksByName.at("AR01"), 40);
    for (const auto& [number, fill] : fills) {
        EXPECT_EQ(fill.islands, 1);
        EXPECT_GT(fill.qSum.at(5), 2000);  // samples 160 to 191, just after the trigger
        EXPECT_TRUE(number == 0 || fill.info.clock > fills.at(number - 1).info.clock);
    }
}

TEST_F(Runs, ThrottleTheTriggerRatherThanLoseFills) {
    bench::RunRequest start =
        request(std::nullopt, {"trigger.rate_hz=3000", "trigger.laser_every=0", "trigger.pedestal_every=0",
                               "crate.buffer_fills=2", "pipeline.raw_ring_mb=1", "crate.samples=200000"});
    start.seconds = 0.3;
    start.setup.backend = Backend::Reference;
    const bench::RunStatus run = take(start);
    EXPECT_GT(run.source.throttled, 0);
    EXPECT_GT(run.source.deadFraction, 0.5);
    EXPECT_FALSE(run.lostData());
    EXPECT_EQ(storedFills(run.files.at(0)).size(), run.fills.triggered);
}

TEST_F(Runs, FollowAChannelMap) {
    const std::string map = "crate.channel_map=" +
                            scratch().write("map.csv", "slot,channel,x,y\n12,4,1,1\n3,1,2,1\n3,3,1,2\n").string();
    const auto live = take(request(2, {map, "record.raw_prescale=1"}));
    EXPECT_THAT(live.header.map,
                ElementsAre(wire::Cable{12, 4, 1, 1}, wire::Cable{3, 1, 2, 1}, wire::Cable{3, 3, 1, 2}));
    const auto expected = table(live.files.at(0), "samples");
    EXPECT_EQ(table(replay(simulate("a.npy", 2, {map}), {map}).files.at(0), "samples"), expected);
    EXPECT_EQ(table(replay(live.files[0]).files.at(0), "samples"), expected);
}

TEST_F(Runs, OneAfterAnotherUseACrateThatTheSettingsName) {
    const auto emulator = bench::serveEmulator(smallSettings({"emulator.ipbus_port=0", "emulator.data_port=0"}));
    const std::vector<std::string> named{"crate.amc13=" + emulator->amc13Address(),
                                         "crate.link=" + emulator->linkAddress()};
    const bench::RunStatus first = take(request(5, named));
    const bench::RunStatus second = take(request(5, named));
    EXPECT_TRUE(second.header.emulated);
    EXPECT_FALSE(first.lostData() || second.lostData());
    EXPECT_EQ(second.source.throttled, std::nullopt);
    EXPECT_NE(storedFills(first.files.at(0)).at(0).qSum, storedFills(second.files.at(0)).at(0).qSum);
}

TEST_F(Runs, SplitIntoSubrunsThatReadAsOne) {
    const bench::RunStatus run = take(request(4, {"record.subrun_mb=0.000001"}));
    ASSERT_EQ(run.files.size(), 5);
    for (const auto& file : run.files) {
        EXPECT_EQ(midasContent(file).events, 1);
    }
    EXPECT_EQ(table(run.files[0], "qsum"), table(take(request(4)).files.at(0), "qsum"));
    std::filesystem::remove(run.files[2]);
    db::RunReader reader(run.files[0]);
    while (reader.next()) {
    }
    EXPECT_THAT(reader.cut(), HasSubstr("not beside it"));
}

TEST_F(Runs, NeverOverwriteTheFilesOfALostDatabase) {
    const auto file = take(request(1)).files.at(0);
    const std::string before = contentOf(file);
    std::filesystem::remove(scratch() / "bench.sqlite");
    EXPECT_EQ(take(request(1)).header.run, 2);
    EXPECT_EQ(contentOf(file), before);
}

TEST_F(Runs, KeepValuesBeyondTheRangeOfG2sBanks) {
    constexpr std::uint32_t kSamples = 200000;
    std::string record = raw(std::array<std::uint32_t, 6>{24 + (2 * kSamples)});
    for (std::uint32_t t = 0; t < kSamples; ++t) {
        record += raw(static_cast<std::uint16_t>(t >= 100 && t % 2 == 0 ? 65535 : 3));
    }
    const auto run = replay(scratch().write("wave0.dat", record),
                            {"calo.presamples=0", "calo.postsamples=0", "calo.sum_decimation=65536"});
    const auto file = run.files.at(0);
    EXPECT_EQ(run.count("islands"), 99950);
    EXPECT_EQ(run.count("fills_saturated"), 1);
    EXPECT_EQ(table(file, "islands").size(), 1 + 99950);
    EXPECT_EQ(table(file, "samples").back(), "0,1,99949,0,199998,65535");
    EXPECT_EQ(table(file, "pedestals").at(1), "0,1,0,3,0,1,0");
    EXPECT_EQ(table(file, "histogram").back(), "0,1,0,12499,524304,1,3");

    std::ranges::fill(std::span(record).subspan(24 + 200), '\xFF');
    const auto wide = replay(scratch().write("wave1.dat", record), {"calo.sum_decimation=65536"}).files.at(0);
    EXPECT_EQ(table(wide, "qsum").at(2), "0,1,1,4294705152");
    EXPECT_EQ(table(wide, "islands").at(1), "0,1,92,199908");
}

TEST_F(Runs, FindThePulsesOfRecordedSipms) {
    // The single SiPM triggered itself near sample 210. The other is faint, and peaks between samples 1650 and
    // 2300.
    for (const auto& [name, threshold, records, first, last] :
         {std::tuple{"single", "60", 293, 205, 215}, {"coinc", "25", 41, 1650, 2300}}) {
        const auto file = outsideData(std::string("waveforms/toward_sipm_") + name + "_wave0.dat");
        SKIP_WITHOUT(file);
        db::RunReader run(replay(file, {std::string("calo.threshold=") + threshold}).files.at(0));
        int found = 0;
        while (const auto event = run.next()) {
            const auto islands = db::BankReader(run.file(), *event, 1).islands();
            const auto overlaps = [begin = first, end = last](const db::StoredIsland& island) {
                return std::cmp_less(island.firstSample, end) &&
                       std::cmp_greater(island.firstSample + island.length, begin);
            };
            found += std::ranges::any_of(islands, overlaps) ? 1 : 0;
        }
        EXPECT_EQ(found, records) << name;
    }
}

TEST_F(Runs, WithBadSettingsLeaveTheBenchReadyForTheNext) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    ASSERT_TRUE(bench->send(request(std::nullopt, {"calo.treshold=1"})));
    EXPECT_EQ(awaitEnd(*bench).state, State::Failed);
    EXPECT_TRUE(bench->snapshot().badInput);
    ASSERT_TRUE(bench->send(request(1)));
    EXPECT_EQ(awaitEnd(*bench).error, "");
}

TEST_F(Runs, ObeyOnlyTheCommandsThatTheStateAllows) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::On);
    EXPECT_FALSE(bench->send(bench::StopRun{}));
    ASSERT_TRUE(bench->send(request(std::nullopt)));
    EXPECT_FALSE(bench->send(request(1)));
    ASSERT_TRUE(eventually([&] { return bench->snapshot().live != nullptr; }));
    EXPECT_EQ(bench->snapshot().live->qSum.size(), 375);
    EXPECT_TRUE(bench->send(bench::StopRun{}));
    EXPECT_FALSE(bench->send(bench::StopRun{}));
    const bench::RunStatus run = awaitEnd(*bench).run.value_or(bench::RunStatus{});
    EXPECT_EQ(bench->snapshot().state, State::Idle);
    EXPECT_EQ(storedFills(run.files.at(0)).size(), run.fills.triggered);
}

TEST_F(Runs, CanBeStoppedWhileTheyAreSetUp) {
    const auto bench = bench::makeLocalBench(bench::LiveFills::Off);
    ASSERT_TRUE(bench->send(request(std::nullopt)));
    EXPECT_TRUE(bench->send(bench::StopRun{}));
    EXPECT_EQ(awaitEnd(*bench).state, State::Idle);
}

}  // namespace
}  // namespace beambench::test
