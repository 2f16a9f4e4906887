// Each channel's own label, scale and time axis: in the run header, in the exports, and from files.

#include "bench/readout/source.hpp"
#include "db/channel_map_file.hpp"
#include "db/export/hdf5_export.hpp"
#include "hdf5_reading.hpp"
#include "plain_run.hpp"
#include "support/inspection.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class ChannelDescriptions : public InspectionTest {
protected:
    static std::string dumpOf(const db::RunHeader& header) { return db::toJson(header, 0, std::nullopt); }

    static db::RunHeader readBack(const db::RunHeader& header) {
        return db::parseRunHeader(dumpOf(header), "file").value_or(db::StoredHeader{}).header;
    }

    std::vector<db::ChannelDescription> ofRecording(const std::filesystem::path& file,
                                                    const std::vector<std::string>& settings = {}) {
        bench::RunRequest start = request(std::nullopt);
        start.replay = file;
        return bench::openRecording(smallSettings(settings), start)->info().channels;
    }

    std::vector<std::string> labelsOf(const std::string& recording,
                                      const std::vector<std::string>& settings = {}) {
        std::vector<std::string> labels;
        for (const db::ChannelDescription& channel :
             ofRecording(scratch().write("recording", recording), settings)) {
            labels.push_back(channel.label);
        }
        return labels;
    }

    static std::string voltsAndAmperes() {
        std::string text = "Time (ns),Anode (mV),Bias current (mA)\n";
        for (int i = 0; i < 200; ++i) {
            text += fmt::format("{},{},{}\n", 2 * i, (i * i) % 7, (i * i) % 5);
        }
        return text;
    }
};

TEST_F(ChannelDescriptions, AreReadBackFromTheHeader) {
    EXPECT_EQ(readBack(describedHeader()).channels, describedHeader().channels);
}

TEST_F(ChannelDescriptions, AreKeptForEachCrate) {
    db::RunHeader header = describedHeader();
    const db::RunConstants constants{.channels = std::vector<db::ChannelConstants>(3)};
    header.crates = {{1, "", "", constants, header.map, header.channels}, {2, "", "", constants, header.map}};
    const db::RunHeader read = readBack(header);
    EXPECT_EQ(read.crate(1).channels, header.channels);
    EXPECT_EQ(read.crate(2).channels, db::describeChannels(3, header.scale, 2));
}

TEST_F(ChannelDescriptions, AreNotStoredIfTheyAreTheCommonValues) {
    db::RunHeader header = plainHeader();
    header.channels = db::describeChannels(3, header.scale, header.sampleNs);
    EXPECT_EQ(dumpOf(header), dumpOf(plainHeader()));
    EXPECT_THAT(dumpOf(header), Not(HasSubstr("channel_descriptions")));
}

TEST_F(ChannelDescriptions, AreFilledInForAnOlderRun) {
    const db::RunHeader header =
        db::RunReader(inSource("tests/samples/v4/run00002_00000.mid.lz4")).header().value_or(db::RunHeader{});
    EXPECT_THAT(header.crates.at(1).channels,
                ElementsAre(db::ChannelDescription{.sampleNs = 1.25}, db::ChannelDescription{.sampleNs = 1.25}));
}

TEST_F(ChannelDescriptions, RaiseTheFormatOnlyIfAnOlderReaderWouldMisreadThem) {
    db::RunHeader header = plainHeader();
    header.channels =
        db::describeChannels(3, header.scale, header.sampleNs, std::array<std::string, 1>{"a label"});
    EXPECT_THAT(dumpOf(header), HasSubstr(R"("format":1)"));
    header.channels[2].firstSampleNs = 5;
    EXPECT_THAT(dumpOf(header), HasSubstr(R"("format":2)"));
}

TEST_F(ChannelDescriptions, ThatAreDamagedAreRefused) {
    const std::string dump = dumpOf(describedHeader());
    expectRefusal(midasEvent(0x8000, replaced(dump, R"({"channel":1,)", R"({"channel":3,)")),
                  "describe channel 3");
    expectRefusal(midasEvent(0x8000, replaced(dump, R"("step":0.25)", R"("step":0)")), "channel 1 is not above 0");
}

TEST_F(ChannelDescriptions, AChannelWithoutASlotMayHaveAnyInput) {
    db::RunHeader header = plainHeader();
    header.map[2].channel = 31;
    EXPECT_EQ(readBack(header).map, header.map);
}

TEST_F(ChannelDescriptions, AreExportedAsATable) {
    EXPECT_THAT(table(writePlainRun(scratch(), describedHeader()), "channels"),
                ElementsAre("crate,channel,label,slot,board_channel,x,y,step,zero,unit,sample_ns,first_sample_ns",
                            "1,0,trigger,0,0,1,1,0.5,0,mV,2,0", "1,1,sipm,0,0,2,1,0.25,-10,uA,4,100",
                            "1,2,,0,0,3,1,0.5,0,mV,2,0"));
}

TEST_F(ChannelDescriptions, GiveEachChannelsValuesInItsOwnUnit) {
    const auto file = writePlainRun(scratch(), describedHeader());
    EXPECT_THAT(table(file, "pedestals"), testing::IsSupersetOf({"0,1,1,-7.5,0,0,0", "0,1,2,10,0,0,0"}));
    EXPECT_THAT(table(file, "samples"), testing::IsSupersetOf({"0,1,0,1,110,40.25", "0,1,0,2,110,101"}));
}

TEST_F(ChannelDescriptions, LeaveTheSumOverUnlikeChannelsInCounts) {
    EXPECT_EQ(table(writePlainRun(scratch(), describedHeader()), "qsum").back(), "1,1,3,573");
}

TEST_F(ChannelDescriptions, GiveEachPulseOnItsChannelsTimeAxis) {
    PlainRun run(scratch(), describedHeader());
    db::EventContent content = run.nextFill();
    const std::vector<calo::Pulse> pulses{{.channel = 0, .peakSample = 10, .height = 8},
                                          {.channel = 1, .peakSample = 10, .height = 8}};
    calo::Result result = *content.result;
    result.pulses = pulses;
    content.result = &result;
    content.positrons.emplace();
    run.write(content);
    EXPECT_THAT(table(run.close(), "pulses"),
                ElementsAre(testing::_, "0,1,0,10,20,4,0,,0,0", "0,1,1,10,140,2,-10,,0,0"));
}

TEST_F(ChannelDescriptions, GiveAPositronTheTimeOfItsPulseInALaterRecord) {
    PlainRun run(scratch(), describedHeader());
    db::EventContent content = run.nextFill();
    const std::vector<calo::Pulse> pulses{{.channel = 0, .peakSample = 30, .height = 8},
                                          {.channel = 1, .peakSample = 10, .height = 8}};
    calo::Result result = *content.result;
    result.pulses = pulses;
    content.result = &result;
    // Channel 1 starts 100 ns later than channel 0, which is 50 of the run's samples.
    calo::Clusterer clusterer({{1, 1}, {2, 1, 1, -50}, {3, 1}}, 2);
    content.positrons = clusterer.cluster(pulses);
    run.write(content);
    EXPECT_THAT(table(run.close(), "positrons"),
                ElementsAre(testing::_, testing::StartsWith("0,1,30,60,"), testing::StartsWith("0,1,60,140,")));
}

TEST_F(ChannelDescriptions, ACommonUnitThatIsTooLongIsRefused) {
    expectRefusal(midasEvent(0x8000, dumpOf(plainHeader({.unit = std::string(1025, 'V')}))),
                  "limit of 1024 bytes");
}

TEST_F(ChannelDescriptions, AreUsedByTheHdf5Export) {
    db::RunReader run(writePlainRun(scratch(), describedHeader()));
    const auto out = scratch() / "run.h5";
    db::exportHdf5(run, out, db::Existing::Keep);
    EXPECT_THAT(numbers(out, "channels/first_sample_ns"), ElementsAre(0, 100, 0));
    EXPECT_EQ(numbers(out, "raw/value").at(kPlainSamples + kPlainPulseAt), 40.25);
    EXPECT_EQ(textAttribute(out, "raw/value", "units"), "see channels/unit");
}

TEST_F(ChannelDescriptions, OfAStoredRunAreReplayed) {
    EXPECT_EQ(ofRecording(writePlainRun(scratch(), describedHeader())), describedHeader().channels);
}

TEST_F(ChannelDescriptions, HaveTheNamesThatARecordingGives) {
    const Waveform samples = pulseOn(900, 70);
    EXPECT_THAT(labelsOf(voltsAndAmperes()), ElementsAre("Anode (mV)", "Bias current (mA)"));
    EXPECT_THAT(labelsOf(drs4File(pulseOn(9, 9, 9, 1, 1024), 1)),
                ElementsAre("board 2711 C001", "board 2711 C003", "board 2712 C002"));
    EXPECT_THAT(labelsOf(raw(U16{0xCAED}) + compassHit(1, 4, samples)), ElementsAre("board 1 channel 4"));
    EXPECT_THAT(labelsOf(waveDumpRecord(samples) + waveDumpRecord(samples)), ElementsAre("channel 2"));
    EXPECT_THAT(labelsOf(waveDumpText(samples)), ElementsAre("channel 0"));
    EXPECT_THAT(labelsOf(waveDump2Text(samples, samples)), ElementsAre("channel 0", "channel 6"));
}

TEST_F(ChannelDescriptions, HaveTheUnitOfTheirOwnColumn) {
    const auto channels = ofRecording(scratch().write("scope.csv", voltsAndAmperes()));
    EXPECT_EQ(channels.at(0).unit, "mV");
    EXPECT_EQ(channels.at(1).unit, "mA");
}

TEST_F(ChannelDescriptions, TakeTheirLabelsFromAChannelMap) {
    const auto map = scratch().write("map.csv", "channel,x,y,label\n8,1,1,leak\n7,2,1,\n");
    EXPECT_THAT(labelsOf(voltsAndAmperes(), {"crate.channel_map=" + map.string()}),
                ElementsAre("Anode (mV)", "leak"));
}

TEST_F(ChannelDescriptions, AMapWithSlotsKeepsEachLabelWithItsCable) {
    const auto read = db::readLabelledChannelMap(
        scratch().write("map.csv", "slot,channel,x,y,label\n1,0,2,1,right\n1,1,1,1,left\n"));
    EXPECT_EQ(read.map.at(0).channel, 1);
    EXPECT_THAT(read.labels, ElementsAre("left", "right"));
}

TEST_F(ChannelDescriptions, AMapThatGivesALabelTwiceIsRefused) {
    const auto map = scratch().write("map.csv", "channel,x,y,label\n0,1,1,veto\n1,2,1,Veto\n");
    EXPECT_THAT([&] { std::ignore = db::readChannelMap(map); },
                ThrowsMessage<InputError>(HasSubstr("map.csv:3: the label Veto is listed twice")));
}

TEST_F(ChannelDescriptions, AMapWithoutSlotsIsRefusedForAnEmulatedCrate) {
    const auto map = scratch().write("map.csv", "channel,x,y\n0,1,1\n");
    EXPECT_THAT([&] { const bench::CrateAtHand crate(smallSettings({"crate.channel_map=" + map.string()})); },
                ThrowsMessage<InputError>(HasSubstr("needs the column slot")));
}

TEST_F(ChannelDescriptions, AMapWithoutSlotsIsRefusedForACratesEvents) {
    const auto map = scratch().write("map.csv", "channel,x,y\n0,1,1\n");
    const auto capture = simulate("link.amc13", 1, {"crate.samples=8"});
    EXPECT_THAT([&] { ofRecording(capture, {"crate.channel_map=" + map.string()}); },
                ThrowsMessage<InputError>(HasSubstr("has no column slot")));
}

}  // namespace
}  // namespace beambench::test
