// Which columns of a table are signals, in what unit, and where its records end.

#include "db/inspect.hpp"
#include "db/io/saving.hpp"
#include "db/waveforms/fill_reader.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class ScopeTables : public testing::Test {
protected:
    static db::WaveformContent example(const std::string& name) {
        return std::get<db::WaveformContent>(db::inspect(inSource("tests/db/io/files/" + name)).content);
    }

    db::WaveformContent contentOfText(const std::string& text) {
        return std::get<db::WaveformContent>(db::inspect(scratch.write("table", text)).content);
    }

    void expectRefusal(const std::string& text, const char* cause) {
        EXPECT_THAT([&] { contentOfText(text); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }

    static void expectShape(const db::WaveformContent& content, std::uint64_t fills, std::size_t channels,
                            std::uint64_t samples, double sum) {
        EXPECT_EQ(content.fills, fills);
        EXPECT_EQ(content.channels.size(), channels);
        EXPECT_EQ(content.samples, samples);
        EXPECT_NEAR(static_cast<double>(content.spread.sum), sum, 1e-4 + (1e-6 * std::abs(sum)));
    }

    static std::vector<std::string> namesOf(const db::WaveformContent& content) {
        std::vector<std::string> names;
        for (const auto& [number, channel] : content.channels) {
            names.push_back(channel.name);
        }
        return names;
    }

    /// The fields are the row's number, and a sample of 1, 2, 3 or 4.
    static std::string rows(const char* format, int from, int to) {
        std::string text;
        for (int row = from; row < to; ++row) {
            text += fmt::format(fmt::runtime(format), row, 1 + (row * 3 % 4)) + "\n";
        }
        return text;
    }

    Scratch scratch;
};

TEST_F(ScopeTables, AChannelsOwnTimesAreNoSignal) {
    const db::WaveformContent content = example("scope_time_per_channel.csv");
    expectShape(content, 1, 3, 200, -3.5042);
    EXPECT_THAT(namesOf(content), ElementsAre("CH1", "CH2", "REF1"));
}

TEST_F(ScopeTables, ChannelsThatAreNotSampledTogetherAreRefused) {
    expectRefusal("TIME,CH1,TIME,REF1\n" + rows("{0}e-9,{1},{0}e-8,{1}", 0, 20), "must be sampled together");
}

TEST_F(ScopeTables, RowNumbersAreNoSignal) {
    expectShape(example("scope_row_numbers.csv"), 1, 1, 200, -1.1687);
}

TEST_F(ScopeTables, ARampThatIsCalledAChannelIsASignal) {
    expectShape(contentOfText("time_ns,adc,ch2\n" + rows("{0},{0},{1}", 0, 20)), 1, 2, 20, 190 + 50);
}

TEST_F(ScopeTables, EventNumbersAreNoSignal) {
    const db::WaveformContent content = example("waveforms_with_event_column.csv");
    expectShape(content, 4, 1, 150, 1776687);
    EXPECT_EQ(content.spread.sum, 1776687);
}

TEST_F(ScopeTables, AnEventsNumberEndsALongRecordWhoseTimesRunOn) {
    expectShape(contentOfText("evt,t [ns],adc\n" + rows("8,{0},{1}", 0, 6000) + rows("9,{0},{1}", 6000, 12000)), 2,
                1, 6000, 30000);
}

TEST_F(ScopeTables, ASpectrumIsNoWaveform) {
    expectRefusal("energy,counts\n" + rows("{0}.5,{1}", 0, 20), "is in no format");
}

TEST_F(ScopeTables, AListOfEventsIsNoWaveform) {
    expectRefusal("event,adc\n" + rows("{0},{1}", 0, 20), "is in no format");
}

TEST_F(ScopeTables, AFlatColumnInFrontOfTheTimesIsASignal) {
    expectShape(contentOfText("a,b,time_ns\n" + rows("3,{1},{0}", 0, 20)), 1, 2, 20, 110);
}

TEST_F(ScopeTables, ADamagedEventNumberMakesNoEvent) {
    expectRefusal("event,time_ns,adc\n" + rows("0,{0},{1}", 0, 9) + "n/a,9,1\n" + rows("0,{0},{1}", 10, 20),
                  "table:11: cell 1 is 'n/a'");
}

TEST_F(ScopeTables, ChannelsThatShareAColumnAreRefused) {
    expectRefusal("channel,time_ns,adc\n" + rows("0,{0},{1}", 0, 20) + rows("1,{0},{1}", 0, 20),
                  "a column of its own");
}

TEST_F(ScopeTables, AUnitOfTimeIsUnderstoodHoweverItIsSpelt) {
    EXPECT_EQ(example("time_unit_spelt_out.csv").traits.sampleNs, 0.8);
    for (const auto& [heading, ns] : {std::pair{"Time (nanoseconds)", 1.0},
                                      {"time in Micro-Seconds", 1e3},
                                      {"t/ps", 1e-3},
                                      {"time_usec", 1e3},
                                      {"TIME [MSEC]", 1e6},
                                      {"Time（μs）", 1e3},
                                      {"Time ($\\mu$s)", 1e3},
                                      {"Time (10 ns)", 10},
                                      {"Time (x10^-9 s)", 1},
                                      {"time nano seconds", 1},
                                      {"Time (fs)", 1e-6},
                                      {"ns", 1},
                                      {"time_s", 1e9}}) {
        EXPECT_EQ(contentOfText(heading + (",adc\n" + rows("{0},{1}", 0, 20))).traits.sampleNs, ns) << heading;
    }
}

TEST_F(ScopeTables, AUnitBetweenBlanksStaysWithItsColumn) {
    const db::WaveformContent content =
        contentOfText("Time (ns)  CH1 (V)  CH2 (mV)\n" + rows("{0}  {1}  {1}", 0, 20));
    expectShape(content, 1, 2, 20, 50.05);
    EXPECT_EQ(content.traits.sampleNs, 1);
}

TEST_F(ScopeTables, AUnitOfTimeThatIsNotKnownGivesNoPeriod) {
    EXPECT_EQ(example("time_in_ticks.csv").traits.sampleNs, std::nullopt);
    for (const char* heading : {"Time (div)", "time_clk", "Time [a.u.]"}) {
        EXPECT_EQ(contentOfText(heading + (",adc\n" + rows("{0}e-6,{1}", 0, 20))).traits.sampleNs, std::nullopt)
            << heading;
    }
}

TEST_F(ScopeTables, TimesWithoutAUnitAreSecondsOnlyIfNothingElseCouldBe) {
    EXPECT_EQ(contentOfText("time,adc\n" + rows("{0}e-9,{1}", 0, 20)).traits.sampleNs, 1);
    EXPECT_EQ(contentOfText("time,adc\n" + rows("{0}e-3,{1}", 0, 20)).traits.sampleNs, std::nullopt);
    EXPECT_EQ(contentOfText("Horizontal Units,s\ntime,adc\n" + rows("{0}e-3,{1}", 0, 20)).traits.sampleNs, 1e6);
}

TEST_F(ScopeTables, TheTimesOverruleAStatedInterval) {
    EXPECT_EQ(example("scope_stated_interval.csv").traits.sampleNs, 8);
}

TEST_F(ScopeTables, KilovoltsAreConverted) {
    const db::WaveformContent content = example("scope_kilovolts.csv");
    expectShape(content, 1, 2, 200, 7064.87);
    EXPECT_EQ(content.traits.unit, "V");
}

TEST_F(ScopeTables, ACurrentIsNotCalledAVoltage) {
    const db::WaveformContent content =
        contentOfText("t (ns),U (V),I (mA),J (A)\n" + rows("{0},{1},{1},{1}", 0, 20));
    expectShape(content, 1, 3, 20, 50100);
    EXPECT_EQ(content.traits.unit, "V, mA");
}

TEST_F(ScopeTables, BlankRowsAtTheStartAreLeftOut) {
    const db::WaveformContent content = example("scope_blank_start.csv");
    EXPECT_EQ(content.samples, 195);
    EXPECT_EQ(content.traits.unit, "V");
    EXPECT_EQ(content.traits.emptyRows, 5);
    EXPECT_THAT(namesOf(content), ElementsAre("1", "2"));
    expectShape(example("scope_blank_one_channel.csv"), 1, 1, 195, -1.1654);
}

TEST_F(ScopeTables, BlankRowsAtTheEndAreLeftOut) {
    expectShape(example("scope_blank_end.csv"), 1, 2, 195, -2.3508);
}

TEST_F(ScopeTables, TimesAloneAreRefused) {
    EXPECT_THAT([] { example("scope_no_samples.csv"); }, ThrowsMessage<InputError>(HasSubstr("no samples")));
}

TEST_F(ScopeTables, AGapAmongTheSamplesIsRefused) {
    expectRefusal("time_ns,adc\n" + rows("{0},{1}", 0, 9) + "9,\n" + rows("{0},{1}", 10, 20),
                  "table:11: the column 'adc' is blank here");
}

TEST_F(ScopeTables, AChannelWithUnitsInItsCellsIsRead) {
    expectShape(contentOfText("Time (s),CH1,CH2,CH3\n" + rows("{0}e-9,{1},{1} V,{1}", 0, 2000)), 1, 3, 2000,
                15000);
}

TEST_F(ScopeTables, AChannelThatStartsLateKeepsItsPlaceInTime) {
    for (const int late : {400, 6000}) {
        const std::string text =
            "Time (s),CH1,B,CH3\n" + rows("{0}e-9,{1},,{1}", 0, late) + rows("{0}e-9,{1},7,{1}", late, 8000);
        const db::WaveformContent content = contentOfText(text);
        expectShape(content, 1, 3, 8000, 40000 + (7 * (8000 - late)));
        EXPECT_EQ(content.channels.at(1).baselines, 7);
        db::FillReader reader({{scratch.write("table", text)}, UINT64_MAX, 100});
        std::vector<std::int16_t> fill(reader.fillSamples());
        ASSERT_TRUE(reader.next(fill));
        EXPECT_EQ(std::count(fill.begin() + 8000, fill.begin() + 16000, fill[15999]), 8000);
        EXPECT_EQ(reader.scale().ofEngine(fill[8000]), 7);
    }
}

TEST_F(ScopeTables, ColumnsWithoutSamplesAreNamed) {
    const db::WaveformContent content = contentOfText("time_ns,Note,CH1,CH2\n" + rows("{0},fine,{1},", 0, 20));
    expectShape(content, 1, 1, 20, 50);
    EXPECT_THAT(content.traits.columnsWithoutSamples, ElementsAre("CH2", "Note"));
}

TEST_F(ScopeTables, AColumnThatCannotBeReadDoesNotVanish) {
    expectRefusal("time_ns,a,b\n" + rows("{0},{1},{1} counts", 0, 20), "cell 3 is '1 counts'");
    expectRefusal("time_ns,a,b\n" + rows("{0},{1},off", 0, 6000) + "6000,1,2\n",
                  "has a number here, and text above");
}

TEST_F(ScopeTables, SegmentsWhoseTimesRunOnAreRecords) {
    const db::WaveformContent content = example("scope_segments.csv");
    expectShape(content, 3, 1, 200, -3.5113);
    EXPECT_EQ(content.traits.sampleNs, 0.8);
}

TEST_F(ScopeTables, MissingRowsMakeNoSegments) {
    expectRefusal("time_ns,adc\n" + rows("{0},{1}", 0, 20) + rows("{0},{1}", 21, 41),
                  "table:22: the time steps by 2");
    expectRefusal("time_ns,adc\n" + rows("{0},{1}", 0, 20) + rows("{0},{1}", 90, 200), "segments equally long");
}

TEST_F(ScopeTables, AShortLastSegmentIsTheCut) {
    const TextRecording read =
        readRecording(scratch.write("table", "time_ns,adc\n" + rows("{0},{1}", 0, 20) + rows("{0},{1}", 100, 120) +
                                                 rows("{0},{1}", 300, 310)));
    EXPECT_EQ(read.records.size(), 2);
    EXPECT_EQ(read.cut, "at line 42, segment 2 is cut short");
}

TEST_F(ScopeTables, TektronixsNotesBesideEachChannelAreNoSignal) {
    const std::string text =
        "Record Length,20,Points,0e-9,1,,Record Length,20,Points,0e-9,1\n"
        "Sample Interval,1e-9,s,1e-9,4,,Sample Interval,1e-9,s,1e-9,4\n" +
        rows(",,,{0}e-9,{1},,,,,{0}e-9,{1}", 2, 20);
    expectShape(contentOfText(text), 1, 2, 20, 100);
}

}  // namespace
}  // namespace beambench::test
