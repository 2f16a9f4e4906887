// CoMPASS's lists without waveforms.

#include <gmock/gmock.h>

#include <fstream>

#include "bench/digitizers/follow/followed_files.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

struct Listed {
    std::uint16_t channel;
    std::uint64_t ps;
    std::uint16_t energy;
    std::uint32_t flags = 0x4000;
};

/// Forty pairs, in which channel 5 comes 12.5 ns after channel 2.
std::vector<Listed> listedPairs() {
    std::vector<Listed> hits;
    for (std::uint16_t i = 1; i <= 40; ++i) {
        hits.push_back({2, i * std::uint64_t{1'000'000'000}, static_cast<std::uint16_t>(1000 + (4 * i))});
        hits.push_back({5, hits.back().ps + 12'500, 2000});
    }
    return hits;
}

/// The short energy is three quarters of the energy. Version 1 ends a record with a count of no samples.
std::string binaryList(const std::vector<Listed>& hits, bool isVersion1 = false) {
    std::string bytes;
    const auto put = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); };
    for (const Listed& hit : hits) {
        put(std::array<std::uint16_t, 2>{0, hit.channel});
        put(hit.ps);
        put(std::array{hit.energy, static_cast<std::uint16_t>(hit.energy / 4 * 3)});
        put(hit.flags);
        bytes.append(isVersion1 ? 4 : 0, '\0');
    }
    return bytes;
}

std::string textList(const std::vector<Listed>& hits) {
    std::string text;
    for (const Listed& hit : hits) {
        text +=
            fmt::format("0;{};{};{};{};{:#x}\r\n", hit.channel, hit.ps, hit.energy, hit.energy / 4 * 3, hit.flags);
    }
    return text;
}

constexpr const char* kListHeader = "\xE5\xCA";

class HitLists : public Cli {
protected:
    std::filesystem::path append(const std::string& name, const std::string& bytes) {
        std::ofstream(scratch() / name, std::ios::binary | std::ios::app) << bytes;
        return scratch() / name;
    }

    std::vector<std::string> hitsOf(const std::string& name, const std::string& bytes) {
        return table(replay(append(name, bytes)).files.front(), "hits");
    }
};

TEST_F(HitLists, EveryFormGivesTheSameTable) {
    const std::vector<std::string> rows = hitsOf("a.BIN", kListHeader + binaryList(listedPairs()));
    ASSERT_EQ(rows.size(), 81U);
    EXPECT_EQ(rows[0], "fill,crate,channel,time_ns,charge,short_charge,flags,saturated");
    EXPECT_EQ(rows[2], "1,1,1,1000012.5,2000,1500,16384,0");
    EXPECT_EQ(hitsOf("a_1.BIN", binaryList(listedPairs())), rows);
    EXPECT_EQ(hitsOf("old.bin", binaryList(listedPairs(), true)), rows);
    EXPECT_EQ(hitsOf("a.csv", "BOARD;CHANNEL;TIMETAG;ENERGY;ENERGYSHORT;FLAGS\r\n" + textList(listedPairs())),
              rows);
    EXPECT_EQ(hitsOf("a_1.csv", textList(listedPairs())), rows);
}

TEST_F(HitLists, TheOldestTextHasNoBoardAndChannel) {
    EXPECT_THAT(hitsOf("old.csv", "TIMETAG;ENERGY;FLAGS\n5000;77;0x80\n"),
                testing::ElementsAre(testing::_, "0,1,0,5,77,,128,1"));
}

TEST_F(HitLists, ARecordThatOnlyMarksTheClocksWrapIsNoHit) {
    EXPECT_EQ(hitsOf("a.BIN", kListHeader + binaryList({{0, 1000, 50}, {0, 2000, 0, 0xA}, {0, 3000, 60}})).size(),
              3U);
}

TEST_F(HitLists, HistogramsHaveTheirChargesAndCoincidences) {
    const std::filesystem::path file = append("a.BIN", kListHeader + binaryList(listedPairs()));
    EXPECT_EQ(call({"inspect", file}).json["hits_of_channels"], nlohmann::json({40, 40}));
    ASSERT_EQ(call({"process", file, "--out", scratch() / "runs"}).json["hits"], 80);
    const auto meanOf = [&](const char* x) { return call({"histogram", "1", "--x", x}).json.value("mean", 0.0); };
    EXPECT_EQ(meanOf("charge(0)"), 1082);
    EXPECT_EQ(meanOf("time(1) - time(0)"), 12.5);
    EXPECT_EQ(meanOf("tail_fraction"), 0.25);
    EXPECT_THAT(errorOf(call({"histogram", "1", "--x", "energy"})), testing::HasSubstr("named charge"));
}

TEST_F(HitLists, ASilentChannelsFileJoinsWhenItGetsAHit) {
    append("CH0.BIN", kListHeader);
    append("CH1.BIN", kListHeader + binaryList({{1, 1000, 50}}));
    bench::FollowedFiles files(scratch() / "CH*.BIN", {}, [] {});
    EXPECT_EQ(files.info().map.size(), 2U);
    EXPECT_EQ(files.next().value_or(bench::RawEvent()).onlyChannel, 1U);
    append("CH0.BIN", binaryList({{0, 2000, 60}}));
    std::optional<bench::RawEvent> late;
    ASSERT_TRUE(eventually([&] { return (late = files.next()).has_value(); }));
    EXPECT_EQ(late.value_or(bench::RawEvent()).onlyChannel, 0U);
    EXPECT_EQ(late.value_or(bench::RawEvent()).listed.value_or(db::ListedHit()).charge, 60);
}

}  // namespace
}  // namespace beambench::test
