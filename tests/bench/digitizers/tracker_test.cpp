// A straw tracker's TDCs, from the wire to the procedure.

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "bench/hits/straw_decoder.hpp"
#include "bench/settings/derived.hpp"
#include "db/sqlite/calibrations.hpp"
#include "db/utc.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// An FC7's payload, with the bits as docs/tracker.md gives them.
std::vector<std::byte> fc7Payload(std::vector<std::uint64_t> hits, std::uint64_t third = 0x42425431'01'010000) {
    const std::uint64_t length = hits.size() + 4;
    hits.insert(hits.begin(), {0x01'000007'000'00000 | length, 0x0001'00000100'4005, third});
    std::vector<std::byte> bytes(length * wire::kWordBytes);
    for (std::size_t i = 0; i < hits.size(); ++i) {
        wire::storeWord(&bytes[i * wire::kWordBytes], hits[i]);
    }
    const std::uint64_t last = 0x07'000000 | length;
    const wire::Crc32 crc({bytes.data(), hits.size() * wire::kWordBytes});
    wire::storeWord(&bytes[hits.size() * wire::kWordBytes], (std::uint64_t{crc.closedBy(last)} << 32) | last);
    return bytes;
}

TEST(TrackerWords, AHitGetsItsTimeAfterTheOnlyStartSignalNearIt) {
    std::vector<std::byte> payload =
        fc7Payload({0x8000'0000'000003E8, 0x8000'0000'00001000, 0x8000'0000'00001010, 0x4238'0020'00000408,
                    0x4000'0000'00001020, 0x43F0'0000'00009000});
    const wire::CrateEvent event = wire::indexPayloads(payload);
    ASSERT_EQ(event.damage, 0U);
    EXPECT_EQ(event.trigger, 7U);
    bench::StrawDecoder decoder(wire::strawMap(1, 1), {});
    const std::span<const bench::StrawHit> hits = decoder.decode(event);
    ASSERT_EQ(hits.size(), 3U);
    EXPECT_EQ(hits[0].channel, 35);
    EXPECT_EQ(hits[0].timeNs, 645);
    EXPECT_EQ(hits[0].widthNs, 20);
    EXPECT_EQ(hits[0].afterStartNs, 20);
    EXPECT_EQ(hits[1].particles, 2U);
    EXPECT_TRUE(std::isnan(hits[1].afterStartNs));
    EXPECT_TRUE(std::isnan(hits[1].widthNs));
    EXPECT_EQ(hits[2].channel, 63);
    EXPECT_EQ(hits[2].particles, 0U);
}

TEST(TrackerWords, AHitOfAMissingLogicBoardIsDamage) {
    std::vector<std::byte> payload = fc7Payload({0x4400'0000'00000408});
    EXPECT_EQ(wire::indexPayloads(payload).damage, wire::damage::kBoardLayout);
}

TEST(TrackerWords, AnFc7WithoutOurMarkIsNotDecoded) {
    std::vector<std::byte> payload = fc7Payload({0x4000'0000'00000408}, 0x070009);
    const wire::CrateEvent event = wire::indexPayloads(payload);
    EXPECT_EQ(event.damage, 0U);
    EXPECT_FALSE(event.board(1).sound);
}

RC_GTEST_PROP(TrackerWords, AnyWordsGiveOnlyStrawsOfTheMap,
              (std::vector<std::uint64_t> words, std::uint8_t boards)) {
    for (std::uint64_t& word : words) {
        word = word % 8 == 0 ? word : (word >> 5) | ((1 + (word % 2)) << 62);
    }
    std::vector<std::byte> payload = fc7Payload(words, 0x42425431'00'000000 | (std::uint64_t{boards % 4U} << 24));
    bench::StrawDecoder decoder(wire::strawMap(1, 2), {});
    for (const bench::StrawHit& hit : decoder.decode(wire::indexPayloads(payload))) {
        RC_ASSERT(hit.channel < 128);
        RC_ASSERT(!(hit.afterStartNs < -30 || hit.afterStartNs > 100));
    }
}

class Tracker : public Cli {
protected:
    static std::vector<std::string> small(std::vector<std::string> more = {}) {
        more.insert(more.begin(), {"tracker.crates=[1]", "tracker.logic_boards=2"});
        return more;
    }

    nlohmann::json histogram(Arguments arguments) {
        arguments.insert(arguments.begin(), "histogram");
        const Outcome outcome = call(arguments);
        EXPECT_EQ(outcome.status, 0) << errorOf(outcome);
        return outcome.json;
    }
};

TEST_F(Tracker, ARunStoresEveryHitThatTheStrawsHad) {
    const bench::RunStatus run = take(request(5, small()));
    const auto tracker = bench::makeTracker(smallSettings(small()));
    std::size_t made = 0;
    emulator::StationHits hits;
    for (std::uint64_t fill = 0; fill < 5; ++fill) {
        for (const unsigned station : {0U, 1U}) {
            tracker->record(station, fill, true, hits);
            std::ranges::for_each(hits.straws, [&](const auto& pulses) { made += pulses.size(); });
        }
    }
    EXPECT_NEAR(static_cast<double>(made) / 5 / 256, 10, 1);
    EXPECT_EQ(run.count("hits"), made);
    EXPECT_THAT(run.alarms, ElementsAre());
    const std::vector<std::string> rows = table(run.files.front(), "hits");
    EXPECT_EQ(rows.front(), "fill,crate,channel,time_ns,width_ns,drift_ns");
    EXPECT_EQ(rows.size(), made + 1);
    EXPECT_EQ(table(replay(run.files.front()).files.front(), "hits"), rows);
    EXPECT_EQ(table(replay(simulate("link.amc13", 5, small())).files.front(), "hits"), rows);
}

TEST_F(Tracker, ADamagedBoardCostsOnlyItsOwnStation) {
    const bench::RunStatus run = take(request(3, small({R"(emulator.faults=["bad_crc@1:2"])"})));
    EXPECT_EQ(run.fills.damaged, 1U);
    std::set<bool> inSecondStation;
    for (const std::string& row : table(run.files.front(), "hits")) {
        if (row.starts_with("1,1,")) {
            inSecondStation.insert(std::stoi(row.substr(4)) >= 128);
        }
    }
    EXPECT_THAT(inSecondStation, ElementsAre(false));
}

TEST_F(Tracker, ARunRaisesAlarmsForDeadAndNoisyStraws) {
    const bench::RunStatus run =
        take(request(20, small({R"(emulator.defects=["dead:7", "noisy:200"])", "alarms.window_fills=20"})));
    EXPECT_THAT(run.alarms, testing::UnorderedElementsAre(testing::EndsWith("many: channel 7"),
                                                          testing::EndsWith("neighbours: channel 200")));
}

TEST_F(Tracker, TheProcedureNamesThePlantedStrawsAndFindsTheOffsets) {
    const std::vector<std::string> settings =
        small({R"(emulator.defects=["dead:0", "dead:77", "dead:78", "noisy:31", "noisy:150"])",
               "beam.lifetime_us=64.44"});
    const Outcome outcome = call(procedure({"straws"}, settings));
    EXPECT_EQ(outcome.status, 1) << errorOf(outcome);
    EXPECT_EQ(outcome.json["failed_channels"], nlohmann::json({0, 31, 77, 78, 150}));
    EXPECT_EQ(count("SELECT count(*) FROM procedure_results WHERE cause = 'dead'"), 3);
    EXPECT_EQ(count("SELECT count(*) FROM procedure_results WHERE cause = 'noisy'"), 2);

    db::Database database(scratch() / "bench.sqlite");
    const db::ConstantsByPart offsets =
        db::Calibrations(database).inForce("delay", {"default", true, db::utcNow()});
    EXPECT_EQ(offsets.size(), 251U);
    const auto tracker = bench::makeTracker(smallSettings(settings));
    for (std::size_t c = 0; const wire::Cable& straw : wire::strawMap(2, 2)) {
        if (const auto found = offsets.find(fmt::format("tracker1:x{}y{}", straw.x, straw.y));
            found != offsets.end()) {
            EXPECT_NEAR(found->second.value, tracker->offsetNs(c), 1) << "straw " << c;
        }
        ++c;
    }

    // With the offsets, the drift times of all straws fill the 50 ns that the gas takes.
    ASSERT_EQ(call(run({"--fills", "20"}, small({"beam.lifetime_us=64.44"}))).status, 0);
    const nlohmann::json drift = histogram({"2", "--x", "drift_ns"});
    EXPECT_NEAR(drift["mean"], 25, 0.5);
    EXPECT_NEAR(drift["rms"], std::hypot(50 / std::sqrt(12), 2.5), 0.4);
}

TEST_F(Tracker, TheProcedureTestsNothingWithoutATracker) {
    EXPECT_EQ(call(procedure({"straws"})).json["verdict"], "incomplete");
    EXPECT_EQ(call(procedure({"pedestal"}, small())).json["verdict"], "incomplete");
}

TEST_F(Tracker, ItsHitsAreBuiltIntoEventsWithTheCalorimeters) {
    const Outcome taken =
        call(run({"--fills", "6", "--crates", "3"}, {"tracker.crates=[3]", "tracker.logic_boards=2"}));
    ASSERT_EQ(taken.status, 0) << errorOf(taken);
    EXPECT_EQ(taken.json["fills_written"], 6);
    EXPECT_EQ(histogram({"1", "--x", "channel", "--each", "hit"})["entries"], taken.json["hits"]);
    EXPECT_EQ(histogram({"1", "--x", "channel"})["entries"], taken.json["peaks"]);
    EXPECT_EQ(histogram({"1", "--x", "peaks(3:100)"})["entries"], 6);
    EXPECT_EQ(call({"export", "1", "--out", scratch() / "run.h5"}).json["fills"], 6);
}

TEST_F(Tracker, WhatNeedsWaveformsIsRefusedWithTheCause) {
    ASSERT_EQ(call(run({"--fills", "2"}, small())).status, 0);
    EXPECT_THAT(errorOf(call({"histogram", "1", "--x", "height"})), HasSubstr("a straw's hit has no height"));
    EXPECT_THAT(errorOf(call({"fit", "1"})), HasSubstr("has hits, and no waveforms"));
    EXPECT_THAT(errorOf(call({"template", "learn", "1"})), HasSubstr("has hits, and no waveforms"));
    EXPECT_THAT(errorOf(call(run({"--fills", "2", "--crates", "2"}, small()))), HasSubstr("highest numbers"));
}

}  // namespace
}  // namespace beambench::test
