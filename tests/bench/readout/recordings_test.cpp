// Other digitizers' files, from `process` to the exported tables.

#include "support/recordings.hpp"

#include <gmock/gmock.h>

#include "bench/analysis/stored_run.hpp"
#include "bench/control/file_browser.hpp"
#include "db/io/bytes.hpp"
#include "db/table.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Recordings : public Cli {
protected:
    bench::RunStatus process(const std::string& bytes, const std::vector<std::string>& settings = {}) {
        return replay(scratch().write("recording", bytes), settings);
    }

    /// What the command logs.
    std::string logOf(const Arguments& arguments) {
        finish(start(arguments, "out", fmt::format("exec 2>'{}'", (scratch() / "log").string())));
        return contentOf(scratch() / "log");
    }
};

TEST_F(Recordings, FloatsKeepTheirUnitEverywhere) {
    const std::string record = waveDump2Record({pulseOn(0.25, 1.5, 150, 0.125), pulseOn(-3, 0.5625, 120, 0.125)});
    const bench::RunStatus run =
        process(record + record, {"calo.threshold=0.5", "calo.sample_ns=3", "calo.histogram_decimation=150"});
    const std::filesystem::path& file = run.files.at(0);
    EXPECT_EQ(run.header.sampleNs, 8);
    EXPECT_EQ(run.count("fills_saturated"), 0);
    EXPECT_THAT(table(file, "islands"), ElementsAre("fill,crate,first_sample,length", "0,1,142,25", "1,1,142,25"));
    EXPECT_THAT(table(file, "samples"), testing::IsSupersetOf({"1,1,0,0,150,1.75", "1,1,0,1,151,-2.875"}));
    EXPECT_THAT(table(file, "qsum"), testing::IsSupersetOf({"0,1,0,0", "0,1,3,0.5625", "0,1,4,1.5"}));
    EXPECT_THAT(table(file, "pedestals"), Contains("0,1,1,-2.9375,0.0628149,0,0"));
    EXPECT_THAT(table(file, "histogram"), Contains("0,1,0,1,34.25,2,0.625"));
    EXPECT_EQ(run.channels.at(0).pedestal, 0.3125);

    const bench::StoredRun stored(file);
    EXPECT_EQ(stored.config.threshold * stored.header.scale.step, 0.5);
    bench::RunRequest start = request(std::nullopt);
    start.replay = file;
    EXPECT_EQ(bench::browse(start)->show(1, 0, {}).run.channels.at(1).pedestal, -2.9375);
}

TEST_F(Recordings, FloatsGiveTheSamePulsesAsCounts) {
    const auto counts = simulate("counts.npy", 2);
    const std::string bytes = contentOf(counts);
    Waveform volts(std::size_t{2} * 7 * 12000);
    for (std::size_t i = 0; i < volts.size(); ++i) {
        volts[i] =
            1e-3 * db::load<std::int16_t>(std::as_bytes(std::span(bytes)).last(2 * (volts.size() - i)).data());
    }
    const bench::RunStatus expected = replay(counts);
    const bench::RunStatus found = process(
        npyFile("<f4", "(2, 7, 12000)", rawAs<float>(volts)),
        {"calo.threshold=0.06", "pulses.threshold=0.012", "pulses.template=builtin", "calib.nominal_gain=0.001"});
    EXPECT_EQ(table(found.files.at(0), "islands"), table(expected.files.at(0), "islands"));
    const auto sumOf = [&](const bench::RunStatus& run, const char* name, const char* column) {
        table(run.files.at(0), name);
        const db::Table rows(scratch() / "table.csv", {column});
        double sum = 0;
        for (std::size_t row = 0; row < rows.rows(); ++row) {
            sum += rows.number(row, 0);
        }
        return sum;
    };
    EXPECT_NEAR(sumOf(found, "pulses", "amplitude") / sumOf(expected, "pulses", "amplitude"), 1e-3, 1e-5);
    EXPECT_NEAR(sumOf(found, "positrons", "energy_mev") / sumOf(expected, "positrons", "energy_mev"), 1, 0.01);
}

TEST_F(Recordings, NegativePulsesAreNotTurnedOver) {
    const bench::RunStatus drs4 =
        process(drs4File(pulseOn(65000, -64999, 500, 1, 1024), 1), {"calo.polarity=negative"});
    EXPECT_EQ(drs4.header.sampleNs, 0.25);
    EXPECT_THAT(table(drs4.files.at(0), "samples"), testing::IsSupersetOf({"0,1,0,2,500,1", "0,1,0,2,501,65001"}));
    EXPECT_THAT(table(drs4.files.at(0), "qsum"), Contains("0,1,15,-194997"));
    EXPECT_EQ(drs4.channels.at(0).pedestal, 65000.5);
}

TEST_F(Recordings, SaturationIsJudgedByTheRangeOfTheSamples) {
    const bench::RunStatus wide = process(npyFile("<i2", "(200,)", rawAs<std::int16_t>(pulseOn(-30000, 62000))));
    EXPECT_EQ(wide.count("fills_saturated"), 0);
    EXPECT_THAT(table(wide.files.at(0), "samples"), Contains("0,1,0,0,150,32000"));
    EXPECT_EQ(process(npyFile("<i2", "(200,)", rawAs<std::int16_t>(pulseOn(0, 2047)))).count("fills_saturated"),
              1);
}

TEST_F(Recordings, ACompassHitIsAFillOfItsOwnChannelAlone) {
    const bench::RunStatus run = process(raw(U16{0xCAED}) + compassHit(0, 5, pulseOn(8000, 100)) +
                                         compassHit(0, 2, pulseOn(3000, 10)) + "cut");
    EXPECT_THAT(run.source.cut, HasSubstr("record 2"));
    EXPECT_FALSE(run.lostData());
    EXPECT_THAT(table(run.files.at(0), "pedestals"),
                ElementsAre(StartsWith("fill"), StartsWith("0,1,1,8000.5,"), StartsWith("1,1,0,3000.5,")));
    EXPECT_EQ(table(run.files.at(0), "samples").size(), 26);
    EXPECT_THAT(table(run.files.at(0), "fills").at(1), StartsWith("0,1,0,40,"));
}

TEST_F(Recordings, TheCommandTakesTheRecordLengthOfBareSamples) {
    const std::string bare = scratch().write("wave0.dat", rawAs<U16>(pulseOn(900, 100, 150, 1, 400)));

    EXPECT_EQ(call({"process", bare, "--record-samples", "200"}).json["fills_written"], 2);
    const nlohmann::json content = call({"inspect", bare, "--record-samples", "200"}).json;
    EXPECT_EQ(content["format"], "wavedump");
    EXPECT_EQ(content["waveforms"], 2);
    EXPECT_EQ(content["sample_sum"].dump(), "360300");
    EXPECT_EQ(content["baselines"].dump(), "[900.5]");
}

TEST_F(Recordings, TheCommandSaysThatAThresholdCannotBePassed) {
    const std::string floats =
        scratch().write("a.npy", npyFile("<f8", "(200,)", rawAs<double>(pulseOn(0.1, 0.3, 150, 0.01))));
    EXPECT_THAT(logOf({"process", floats, "--set", "calo.threshold=5"}),
                HasSubstr("none can pass a threshold of 5"));
}

TEST_F(Recordings, ChannelsThatTheMapLacksOrTheDataLackDoNotFloodTheLog) {
    const std::string capture = simulate("a.amc13", 300, {"crate.samples=800"});
    for (const char* rows : {"1,0,1,1\n", "1,0,1,1\n9,0,2,1\n"}) {
        const std::string map = scratch().write("map.csv", std::string("slot,channel,x,y\n") + rows);
        const std::string log = logOf({"process", capture, "--set", "crate.channel_map=" + map});
        EXPECT_LT(std::ranges::count(log, '\n'), 20) << log;
        EXPECT_THAT(contentOf(scratch() / "out"), HasSubstr("\"fills_written\":300"));
    }
}

}  // namespace
}  // namespace beambench::test
