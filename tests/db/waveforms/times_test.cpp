// Triggers' time stamps, and the times of a DRS4's samples.

#include "db/waveforms/fixture.hpp"

namespace beambench::test {
namespace {

class RecordingTimes : public BinaryFiles {
protected:
    std::vector<double> stampsOf(const std::string& path) {
        return column(reportOf("process", path), "stamps", "time_ns");
    }

    /// With a template that is learnt from the file.
    nlohmann::json fittedDrs4() {
        const std::string path = sample("drs4_uneven_cells.dat");
        EXPECT_EQ(call({"template", "learn", path, "--set", "calo.threshold=1500"}).status, 0);
        return reportOf("process", path, {"calo.threshold=1500"});
    }

    /// The time of each fill's highest row.
    std::vector<double> highestTimes(const nlohmann::json& report, const char* tableName, const char* height) {
        const std::vector<double> fills = column(report, tableName, "fill");
        const std::vector<double> heights = column(report, tableName, height);
        const std::vector<double> times = column(report, tableName, "time_ns");
        std::map<double, std::pair<double, double>> highest;
        for (std::size_t row = 0; row < fills.size(); ++row) {
            highest[fills[row]] = std::max(highest[fills[row]], {heights[row], times[row]});
        }
        std::vector<double> found;
        std::ranges::transform(highest, std::back_inserter(found),
                               [](const auto& fill) { return fill.second.second; });
        return found;
    }
};

TEST_F(RecordingTimes, WaveDumpsTimeTagsAreTheFillsClock) {
    const std::vector<double> clocks =
        column(reportOf("process", sample("negative_pulses.dat")), "fills", "clock");
    ASSERT_EQ(clocks.size(), 20);
    for (std::size_t fill = 0; fill < clocks.size(); ++fill) {
        EXPECT_EQ(25 * clocks[fill], fill * 8 * 125000);
    }
}

TEST_F(RecordingTimes, WaveDumpsTimeTagsRunOnWhereTheyWrap) {
    // The top bit may stay 0, or stay 1 after the first wrap.
    for (const U32 wrapped : {0U, 1U << 31}) {
        std::string bytes;
        for (const U32 tag : {0x7FFFFFF0U, wrapped | 0x10, wrapped | 0x7FFFFF00, wrapped | 1}) {
            bytes += waveDumpRecord(pulseOn(900, 100)).replace(20, 4, raw(tag));
        }
        EXPECT_THAT(stampsOf(file(bytes)),
                    testing::ElementsAre(8.0 * 0x7FFFFFF0, 8.0 * 0x80000010, 8.0 * 0xFFFFFF00, 8.0 * 0x100000001));
    }
}

TEST_F(RecordingTimes, AnX742sTimeTagsMayWrapAtThirtyBits) {
    const auto record = [](U32 tag) {
        return raw(std::array<U32, 8>{32 + 4096, 0, 0, 0, 0, tag}) +
               rawAs<float>(noisyPulse(2000, 2, 100, 1, 1024));
    };
    EXPECT_THAT(stampsOf(file(record(0x3FFFFFF0) + record(0x10))),
                testing::ElementsAre(8.5 * 0x3FFFFFF0, 8.5 * 0x40000010));
}

TEST_F(RecordingTimes, WaveDump2sStampsAreKept) {
    EXPECT_THAT(stampsOf(file(waveDump2Record({pulseOn(0, 100)}))), testing::ElementsAre(8 * 99));
}

TEST_F(RecordingTimes, CompassStampsKeepTheirPicoseconds) {
    EXPECT_EQ(stampsOf(sample("compass_probe_1.csv")).at(0), 1000882.105);
}

TEST_F(RecordingTimes, ADrs4sDatesRunOnPastMidnight) {
    std::string bytes = drs4File(pulseOn(30000, 100, 500, 1, 1024), 2);
    bytes.replace(bytes.find("EHDR") + 8, 14, raw(std::array<U16, 7>{2025, 12, 31, 23, 59, 59, 990}));
    bytes.replace(bytes.rfind("EHDR") + 8, 14, raw(std::array<U16, 7>{2026, 1, 1, 0, 0, 0, 15}));
    const auto report = reportOf("process", file(bytes));
    EXPECT_THAT(column(report, "stamps", "time_ns"), testing::ElementsAre(0, 25e6));
    EXPECT_EQ(column(report, "fills", "unix_ns").at(1), 1767225600015e6);
}

TEST_F(RecordingTimes, ADrs4sPulsesFollowItsCellsWidths) {
    EXPECT_THAT(highestTimes(fittedDrs4(), "pulses", "amplitude"),
                testing::AllOf(testing::SizeIs(40), testing::Each(testing::DoubleNear(290, 0.5))));
}

TEST_F(RecordingTimes, ADrs4sPositronsFollowItsCellsWidths) {
    EXPECT_THAT(highestTimes(fittedDrs4(), "positrons", "energy_mev"),
                testing::AllOf(testing::SizeIs(40), testing::Each(testing::DoubleNear(290, 0.5))));
}

}  // namespace
}  // namespace beambench::test
