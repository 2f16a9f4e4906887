// Other digitizers' files: built by hand, and other people's recordings.

#include <numeric>
#include <random>

#include "db/waveforms/fill_reader.hpp"
#include "support/inspection.hpp"

namespace beambench::test {
namespace {

using db::FileFormat;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

class Waveforms : public InspectionTest {
protected:
    /// The file's waveforms as the engine gets them, turned back into the file's numbers.
    std::vector<Waveform> waveformsOf(const std::string& bytes, U32 recordSamples = 0) {
        db::FillReader reader({{scratch().write("file", bytes), recordSamples}, UINT64_MAX, 2});
        std::vector<Waveform> all;
        std::vector<std::int16_t> fill(reader.fillSamples());
        while (const auto record = reader.next(fill)) {
            const std::size_t samples = reader.content().samples;
            for (std::size_t c = 0; c < reader.content().channels.size(); ++c) {
                if (!record->onlyChannel || record->onlyChannel == c) {
                    std::ranges::transform(std::span(fill).subspan(c * samples, samples),
                                           std::back_inserter(all.emplace_back()),
                                           [&](double counts) { return reader.scale().ofEngine(counts); });
                }
            }
        }
        return all;
    }

    void expectRead(const std::string& bytes, FileFormat format, const std::vector<Waveform>& expected,
                    std::optional<double> sampleNs = std::nullopt, U32 recordSamples = 0) {
        SCOPED_TRACE(bytes.substr(0, 120));
        const db::Inspection found = inspect(bytes, recordSamples);
        EXPECT_EQ(found.format, format);
        EXPECT_EQ(found.cut, "");
        const auto content = std::get<db::WaveformContent>(found.content);
        EXPECT_NEAR(content.traits.sampleNs.value_or(0), sampleNs.value_or(0), 1e-9);
        EXPECT_EQ(content.waveforms, expected.size());
        const std::vector<Waveform> waveforms = waveformsOf(bytes, recordSamples);
        ASSERT_EQ(waveforms.size(), expected.size());
        for (std::size_t w = 0; w < expected.size(); ++w) {
            EXPECT_THAT(waveforms[w], Pointwise(DoubleNear(1e-6), expected[w]));
        }
    }

    /// `ends` are the offsets at which the file's records end.
    void expectWholeRecordsBeforeAnyCut(const std::string& bytes, const std::vector<std::size_t>& ends) {
        for (std::size_t size = ends.front(); size <= bytes.size(); size += 1 + (bytes.size() / 400)) {
            const db::Inspection found = inspect(bytes.substr(0, size));
            ASSERT_EQ(std::get<db::WaveformContent>(found.content).fills,
                      std::ranges::upper_bound(ends, size) - ends.begin())
                << size;
            ASSERT_EQ(found.cut.empty(), std::ranges::count(ends, size) == 1) << size;
            ASSERT_TRUE(found.cut.empty() || found.cut.starts_with("at ")) << found.cut;
        }
    }

    /// A row for each sample of `volts`. The fields are its number, its time in s and in ns, and its value in V
    /// and in mV.
    [[nodiscard]] std::string rows(const char* format) const {
        std::string text;
        for (std::size_t i = 0; i < volts.size(); ++i) {
            const double ns = (0.4 * static_cast<double>(i)) - 2;
            text += fmt::format(fmt::runtime(format), i, 1e-9 * ns, ns, volts[i], 1e3 * volts[i]);
        }
        return text;
    }

    const Waveform low = pulseOn(900, 70, 9, 1, 20);
    const Waveform full = pulseOn(65534, -65534, 19, 1, 20);
    const Waveform volts = pulseOn(-0.004, 0.372, 5, 0.002, 20);
};

TEST_F(Waveforms, WaveDumpIsReadInEachCompression) {
    const std::string binary = waveDumpRecord(low) + waveDumpRecord(full, 1);
    for (const std::string& bytes : {binary, asGzip(binary), asBzip2(binary), asLz4(binary)}) {
        expectRead(bytes, FileFormat::WaveDump, {low, full});
    }
}

TEST_F(Waveforms, WaveDumpTextIsReadHoweverItWasSaved) {
    const std::string text = waveDumpText(low) + waveDumpText(full, 1);
    for (const std::string& saved : variationsOf(text)) {
        expectRead(saved, FileFormat::WaveDump, {low, full});
    }
}

TEST_F(Waveforms, WaveDumpWithoutHeadersFollowsTheRecordLength) {
    Waveform both = low;
    both.insert(both.end(), low.begin(), low.end());
    for (const std::string& bare : {rawAs<U16>(both), fmt::format("{}\r\n", fmt::join(both, "\r\n"))}) {
        expectRead(bare, FileFormat::WaveDump, {low, low}, std::nullopt, 20);

        EXPECT_THAT(inspect(bare, 30).cut, HasSubstr("record 1"));
    }
}

TEST_F(Waveforms, WaveDumpOfAnX742HasFloats) {
    const Waveform corrected = pulseOn(2047.25, -900.5, 99, 1.125, 136);
    expectRead(raw(std::array<U32, 8>{32 + (4 * 136), 0, 0, 8, 0, 9, 0x7FFF, 562}) + rawAs<float>(corrected),
               FileFormat::WaveDump, {corrected});
    expectRead(rawAs<float>(corrected), FileFormat::WaveDump, {corrected}, std::nullopt, 136);
}

TEST_F(Waveforms, WaveDumpGivesTheRecordsBeforeAnyCut) {
    expectWholeRecordsBeforeAnyCut(waveDumpRecord(low) + waveDumpRecord(full, 1), {64, 128});
}

/// Noise and a falling pulse.
Waveform digitized(double pedestal, double noise, double height, unsigned seed, std::size_t samples = 500) {
    std::mt19937 random(seed);
    std::normal_distribution<double> gauss;
    Waveform waveform(samples);
    for (double t = -10; double& sample : waveform) {
        sample = std::round(pedestal + (noise * gauss(random)) - (t > 0 ? height * t * std::exp(1 - t) : 0));
        t += 0.125;
    }
    return waveform;
}

TEST_F(Waveforms, WaveDumpsSamplesOfEightBitsAreToldFromWiderOnes) {
    for (const double noise : {0.0, 0.3, 1.0, 4.0}) {
        for (const double pedestal : {60.0, 128.0, 230.0}) {
            const Waveform samples = digitized(pedestal, noise, 40, 1, 501);
            const std::string bytes = rawAs<std::uint8_t>(samples);
            const std::string record = raw(std::array<U32, 6>{24 + 501, 31, 0, 2, 0, 9}) + bytes;
            expectRead(record + record, FileFormat::WaveDump, {samples, samples});
            if (pedestal <= 128) {
                expectRead(bytes + bytes, FileFormat::WaveDump, {samples, samples}, std::nullopt, 501);
            }
        }
        // At 0x2020 both bytes are alike, and at 0x2000 both keep changing.
        for (const double pedestal : {514.0, 768.0, 8192.0, 8224.0, 32896.0, 65021.0}) {
            for (const double height : {0.0, 30.0, 400.0}) {
                const Waveform samples = digitized(pedestal, 5 * noise, height, 2);
                expectRead(waveDumpRecord(samples), FileFormat::WaveDump, {samples});
            }
        }
    }
    for (const std::size_t step : {256U, 257U, 258U, 40503U}) {
        Waveform ramp(256);
        std::ranges::generate(ramp, [step, i = 0U]() mutable { return (i++ * step) % 65536; });
        expectRead(waveDumpRecord(ramp), FileFormat::WaveDump, {ramp});
    }
    for (const double pedestal : {0.0, 4096.0}) {
        const Waveform steep = digitized(pedestal, 0, -60000, 0, 100);
        expectRead(waveDumpRecord(steep), FileFormat::WaveDump, {steep});
    }
    const Waveform loud = digitized(32768, 6000, 0, 3);
    expectRead(waveDumpRecord(loud), FileFormat::WaveDump, {loud});
    expectRefusal(rawAs<std::uint8_t>(digitized(200, 1, 40, 4)), "give calo.record_samples");
}

TEST_F(Waveforms, WaveDumpTextGivesTheRecordsBeforeAnyCut) {
    const std::string first = waveDumpText(low);
    for (std::size_t more = 1; more < first.size() - 4; ++more) {
        const db::Inspection found = inspect(first + first.substr(0, more));
        ASSERT_EQ(std::get<db::WaveformContent>(found.content).fills, 1);
        ASSERT_EQ(found.cut, "at line 28, record 1 is cut short");
    }
}

TEST_F(Waveforms, WaveDumpTextThatIsDamagedIsRefused) {
    const std::string first = waveDumpText(low);
    expectRefusal(replaced(first, "970\n", "") + first, "file:1: record 0 claims 20 samples, and has 19");
    expectRefusal(replaced(first, "970", "97O"), "file:17: a sample is '97O'");
}

TEST_F(Waveforms, WaveDump2WithOneChannelOrSeveral) {
    const Waveform other = pulseOn(0.5, -3, 7, 0.002, 20);
    const std::string record = waveDump2Record({volts, other});
    expectRead(record + record, FileFormat::WaveDump2, {volts, other, volts, other}, 8);
    expectRead(waveDump2Record({volts}, false), FileFormat::WaveDump2, {volts}, 8);
    expectRead(waveDump2Record({{0, 1}}, false), FileFormat::WaveDump2, {{0, 1}}, 8);
}

TEST_F(Waveforms, WaveDump2GivesTheRecordsBeforeAnyCut) {
    const std::string record = waveDump2Record({volts, volts});
    expectWholeRecordsBeforeAnyCut(record + record, {188, 376});
}

TEST_F(Waveforms, WaveDump2ThatChangesItsChannelsIsRefused) {
    const std::string record = waveDump2Record({volts, volts});
    expectRefusal(record + waveDump2Record({volts}), "at byte 188, record 1 claims 1 x 20 samples");
}

TEST_F(Waveforms, WaveDump2AsText) {
    const Waveform other = pulseOn(0.5, -3, 7, 0.002, 20);
    const std::string record = waveDump2Text(volts, other);
    const std::string two = record + record;
    for (const std::string& text :
         {two, replaced(two, "Samples: 20\n", ""), replaced(two, "S\tCH: 0\tCH: 6\n", ""),
          replaced(two, "0.008000 us", "8 ns"), replaced(two, "\t", "   ")}) {
        expectRead(text, FileFormat::WaveDump2, {volts, other, volts, other}, 8);
    }
    for (const std::string& saved : variationsOf(replaced(two, "\t", ","))) {
        expectRead(saved, FileFormat::WaveDump2, {volts, other, volts, other}, 8);
    }
    EXPECT_EQ(inspected<db::WaveformContent>(two).channels.rbegin()->first, 6);
}

TEST_F(Waveforms, WaveDump2TextGivesTheRecordsBeforeAnyCut) {
    const std::string record = waveDump2Text(volts, pulseOn(0.5, -3, 7, 0.002, 20));
    for (std::size_t more = 1; more < record.size() - 7; ++more) {
        const db::Inspection found = inspect(record + record.substr(0, more));
        ASSERT_EQ(std::get<db::WaveformContent>(found.content).fills, 1) << more;
        ASSERT_THAT(found.cut, HasSubstr("is cut short")) << more;
    }
}

TEST_F(Waveforms, WaveDump2TextThatIsDamagedIsRefused) {
    const std::string record = waveDump2Text(volts, pulseOn(0.5, -3, 7, 0.002, 20));
    const std::string two = record + record;
    expectRefusal(replaced(two, "s: 20", "s: 4000000000"),
                  "file:1: record 0 claims 4000000000 samples, and has 20");
    expectRefusal(replaced(two, "\n5\t0.3680\t0.5020", ""), "file:11: this is sample 6, where 5 should be");
    expectRefusal(replaced(two, "\t0.3680", ""), "file:11: the row has 2 cells, and should have 3");
    expectRefusal(replaced(two, "0.3680", "n/a"), "file:11: cell 2 is 'n/a'");
    expectRefusal(replaced(two, "CH: 6", "CH: 0"), "names a channel twice");
    expectRefusal(record + replaced(record, "0.008", "0.016"), "file:29: the sample period is not that");
}

TEST_F(Waveforms, CompassHitsMayHaveAnyFields) {
    for (unsigned fields = 8; fields < 16; ++fields) {
        expectRead(raw(static_cast<U16>(0xCAE0 | fields)) + compassHit(1, 0, low, fields) +
                       compassHit(0, 7, full, fields),
                   FileFormat::Compass, {low, full});
    }
    const auto content = inspected<db::WaveformContent>(contentOf(scratch() / "file"));
    EXPECT_EQ(content.channels.begin()->second.name, "board 0 channel 7");
}

TEST_F(Waveforms, CompassIsReadWithoutItsHeader) {
    const std::string hit = compassHit(0, 1, low);
    expectRead(hit + hit + hit, FileFormat::Compass, {low, low, low});
}

TEST_F(Waveforms, CompassGivesTheHitsBeforeAnyCut) {
    const std::string hit = compassHit(0, 1, low);
    expectWholeRecordsBeforeAnyCut(raw(U16{0xCAED}) + hit + hit, {67, 132});
}

TEST_F(Waveforms, AShortCompassHitIsFilledUpWithItsPedestal) {
    expectRead(raw(U16{0xCAED}) + compassHit(0, 0, {10, 12, 99}) + compassHit(0, 1, {1, 2, 3, 4, 5}),
               FileFormat::Compass, {{10, 12, 99, 11, 11}, {1, 2, 3, 4, 5}});
}

TEST_F(Waveforms, ACompassListHasRecordsWithoutSamples) {
    const std::string list = raw(U16{0xCAE5}) + compassHit(0, 0, {}, 5) + compassHit(0, 1, {}, 5);
    EXPECT_EQ(inspected<db::WaveformContent>(list).fills, 2);
    EXPECT_THAT(waveformsOf(list), testing::ElementsAre(Waveform(), Waveform()));
}

TEST_F(Waveforms, CompassAsText) {
    const std::string text = fmt::format(
        "BOARD,CHANNEL,TIMETAG,ENERGY,FLAGS,PROBE_CODE,SAMPLES\n0,1,5,798,0x4000,1,{}\n0,0,9,1,0x0,1,{}\n",
        fmt::join(low, ","), fmt::join(full, ","));
    for (const std::string& saved : variationsOf(text)) {
        expectRead(saved, FileFormat::Compass, {low, full});
    }
    EXPECT_EQ(inspect(text.substr(0, text.size() - 20)).cut, "at line 3, a record is cut short");
    const std::string later = replaced(text.substr(text.find('\n') + 1), ",", ";");
    expectRead(later, FileFormat::Compass, {low, full});
    expectRead(replaced(replaced(later, "0x4000;1", "0x4000"), "0x0;1", "0x0"), FileFormat::Compass, {low, full});
}

TEST_F(Waveforms, Drs4InEachOfItsForms) {
    const Waveform samples = pulseOn(32768, -32768, 500, 32767, 1024);
    for (const bool withScalers : {true, false}) {
        expectRead(drs4File(samples, 2, withScalers), FileFormat::Drs4, std::vector(6, samples), 0.25);
    }
}

TEST_F(Waveforms, Drs4GivesTheRecordsBeforeAnyCut) {
    const Waveform samples = pulseOn(32768, -32768, 500, 32767, 1024);
    const std::string two = drs4File(samples, 2);
    expectWholeRecordsBeforeAnyCut(two, {drs4File(samples, 1).size(), two.size()});
}

TEST_F(Waveforms, Drs4ThatIsDamagedIsRefused) {
    const std::string two = drs4File(pulseOn(32768, -32768, 500, 32767, 1024), 2);
    expectRefusal(two.substr(0, 5000), "ends in its header");
    expectRefusal(two + std::string(30, 'x'), "record 2 is damaged: EHDR is missing");
}

TEST_F(Waveforms, EachMakersOscilloscopeTable) {
    const std::string plain = rows("{1:.5e},{3:.4f}\n");
    std::string tektronix = rows(",,,{1:.5e},{3:.4f},\n");
    for (const char* note : {"Record Length,20,Points", "Sample Interval,4e-10,s", "Trigger Point,5,",
                             "Vertical Scale,0.1,", "Yzero,0,", "Vertical Units,V,"}) {
        tektronix.replace(tektronix.find(",,,"), 2, note);
    }
    for (const std::string& text :
         {plain, tektronix, "Zeit,Spannung\n" + plain, "x-axis,1\nsecond,Volt\n" + plain,
          "Model,MSO54\nSample Interval,4.0e-10\nRecord Length,20\n\nTIME,CH1\n" + plain,
          "Record Length,Analog:20\nSample Interval,CH1:4.0E-10\nSource,CH1\nSecond,Volt\n" + plain,
          "X,CH1,Start,Increment,\nSequence,Volt,-2.0e-09,4.0e-10\n" + rows("{0},{3:.3e},\n"),
          "CH1V,t0 =-2.0e-09, tInc = 4.0e-10,\n" + rows("{3:.3e},,\n"),
          "Time,Channel A\n(ns),(V)\n\n" + rows("{2:.4f},{3:.4f}\n"), rows("{1:.5e}   {3:.4f}\n")}) {
        expectRead(text, FileFormat::ScopeTable, {volts}, 0.4);
    }
    expectRead(
        "LECROYWS4054HD,18156,Waveform\nSegments,2,SegmentSize,20\nSegment,TrigTime,TimeSinceSegment1\n"
        "#1,26-Mar-2026 14:34:31,0\n#2,26-Mar-2026 14:34:31,0.001\nTime,Ampl\n" +
            plain + plain,
        FileFormat::ScopeTable, {volts, volts}, 0.4);
    for (const std::string& saved :
         variationsOf("Time (ns),CH1 (V),CH2 (mV)\n" + rows("{2:.2f},{3:.4f},{4:.1f}\n"))) {
        expectRead(saved, FileFormat::ScopeTable, {volts, volts}, 0.4);
        EXPECT_EQ(inspected<db::WaveformContent>(saved).traits.unit, "V");
    }
    expectRead("ch1,time_ns\n" + rows("{3:.4f},{2:.2f}\n"), FileFormat::ScopeTable, {volts}, 0.4);

    expectRead("Time,Note,CH1\n" + rows("{1:.5e},fine,{3:.4f}\n"), FileFormat::ScopeTable, {volts}, 0.4);
}

TEST_F(Waveforms, AnOscilloscopesHalfWrittenRowIsTheCut) {
    const std::string plain = rows("{1:.5e},{3:.4f}\n");
    EXPECT_EQ(inspect(plain + "6.0000").cut, "at line 21, a row is cut short");
}

TEST_F(Waveforms, AnOscilloscopesTableThatIsDamagedIsRefused) {
    const std::string plain = rows("{1:.5e},{3:.4f}\n");
    expectRefusal(replaced(plain, "1.20000e-09,-0.0040\n1.6", "1.6"), "samples must be evenly spaced");
    expectRefusal(replaced(plain, "0.3680", "n/a"), "file:6: cell 2 is 'n/a'");
    expectRefusal("Time,CH1\n-2.4e-9,n/a\n" + plain, "file:2: cell 2 is 'n/a'");
    expectRefusal("Time,CH1\nn/a,0.5\n" + plain, "file:2: cell 1 is 'n/a'");
    expectRefusal("Time,CH1,CH2\n" + replaced(rows("{1:.5e},{3:.4f},1\n"), ",-0.0040", ",(0.0040)"),
                  "file:2: cell 2 is '(0.0040)'");
}

TEST_F(Waveforms, ATableOfSomethingElseIsRefused) {
    expectRefusal("x,y,z\n1,2,3\n0,5,1\n4,4,4\n", "Other tables go to");
}

TEST_F(Waveforms, NpyInEachOfItsForms) {
    const auto check = [&]<class T>(T /*type*/, const char* code, const Waveform& values) {
        const Waveform fortran{values[0], values[4], values[2], values[6],
                               values[1], values[5], values[3], values[7]};
        for (const bool big : {false, true}) {
            for (const bool isFortran : {false, true}) {
                expectRead(npyFile(fmt::format("{}{}", big ? '>' : '<', code), "(2, 2, 2)",
                                   rawAs<T>(isFortran ? fortran : values, big), isFortran),
                           FileFormat::Npy,
                           {{values[0], values[1]},
                            {values[2], values[3]},
                            {values[4], values[5]},
                            {values[6], values[7]}});
            }
        }
    };
    const Waveform small{0, 1, 2, 3, 4, 5, 6, 127};
    const Waveform wide{-70000, 70000, 0, 8, 16, 24, 32, 40};
    const Waveform reals{-0.25, 0.5, 1.75, 0, 3, 1, 2, 100.125};
    check(std::int8_t{}, "i1", small);
    check(std::uint8_t{}, "u1", small);
    check(std::int16_t{}, "i2", {-32768, 32767, 0, 1, 2, 3, 4, 5});
    check(U16{}, "u2", {0, 65535, 32768, 1, 2, 3, 4, 5});
    check(std::int32_t{}, "i4", wide);
    check(U32{}, "u4", {4e9, 4e9 + 1, 4e9 + 2, 4e9 + 3, 4e9, 4e9, 4e9, 4e9 + 60000});
    check(std::int64_t{}, "i8", wide);
    check(U64{}, "u8", small);
    check(float{}, "f4", reals);
    check(double{}, "f8", reals);
    check(0.0L, "f16", reals);
    expectRead(npyFile("<f2", "(2,)", raw(U16{0x3C00}) + raw(U16{0xC100})), FileFormat::Npy, {{1, -2.5}});
    expectRead(npyFile("|b1", "(2,)", rawAs<bool>({1, 0})), FileFormat::Npy, {{1, 0}});
}

TEST_F(Waveforms, NpyGivesTheFillsBeforeACut) {
    EXPECT_EQ(inspect(npyFile("|i1", "(3, 1, 2)", "12345")).cut, "at byte 78, after 2 of 3 fills");
}

TEST_F(Waveforms, ALargeNpyInFortranOrderIsTurnedTileByTile) {
    constexpr std::size_t kFills = 350;
    constexpr std::size_t kChannels = 3;
    constexpr std::size_t kSamples = 1030;
    Waveform stored(kFills * kChannels * kSamples);
    std::ranges::generate(stored, [i = 0]() mutable { return i++ % 65521; });
    const std::vector<Waveform> found = waveformsOf(npyFile("<u2", "(350, 3, 1030)", rawAs<U16>(stored), true));
    ASSERT_EQ(found.size(), kFills * kChannels);
    for (std::size_t i = 0; i < stored.size(); ++i) {
        ASSERT_EQ(found[(i % kFills * kChannels) + (i / kFills % kChannels)][i / (kFills * kChannels)], stored[i]);
    }
}

TEST_F(Waveforms, FloatsOfAnySizeComeBackWithinHalfAStep) {
    for (const double size : {1e-12, 1e-3, 1.0, 1e5, 1e20}) {
        Waveform values(500);
        std::ranges::generate(values, [size, i = 0]() mutable { return size * (7 + std::sin(++i * 0.003)); });
        values[9] = -size;
        EXPECT_THAT(waveformsOf(npyFile("<f8", "(500,)", rawAs<double>(values))).at(0),
                    Pointwise(DoubleNear(9 * size / 65530), values));
    }
}

TEST_F(Waveforms, OnlyOverflowsLieAtTheEndsOfTheScale) {
    db::FillReader reader({.source = {scratch().write(
                               "file", npyFile("<f4", "(4,)", rawAs<float>({-0.1, 0.7, 9.9e37, -HUGE_VAL})))}});
    std::array<std::int16_t, 4> fill{};
    reader.next(fill);
    EXPECT_THAT(fill, ElementsAre(testing::Gt(INT16_MIN), testing::Lt(INT16_MAX), INT16_MAX, INT16_MIN));
}

TEST_F(Waveforms, BadFilesAreRefusedWithTheCause) {
    expectRefusal("", "is empty");
    expectRefusal("just some words, and no waveforms at all", "no format");
    expectRefusal(std::string(1000, '\0'), "no format");
    expectRefusal(asGzip(waveDumpText(low)).substr(4), "no format");
    expectRefusal(npyFile("<f4", "(1, 2)", rawAs<float>({1, NAN})), "channel 0, sample 1 is not a number");
    expectRefusal(npyFile("<c8", "(1,)", "12345678"), "'<c8'");
    expectRefusal(npyFile("<i2", "(1, 1, 1, 1)", "12"), "4 dimensions");
    expectRefusal(npyFile("<i2", "(560000, 54)", "12"), "Time must be the last axis");
    expectRefusal(waveDumpRecord(low) + waveDumpRecord(low) + waveDumpRecord({1}), "at byte 128, record 2");
}

TEST_F(Waveforms, AHeaderThatClaimsMoreThanTheFileHoldsIsRefused) {
    const auto lying = [](std::string bytes, std::size_t at) {
        return bytes.replace(at, 4, raw(U32{0xFFFFFFF0}));
    };
    expectRefusal(npyFile("<i2", "(9999999999, 54, 560000)", "12"), "hold no whole fill");
    expectRefusal(lying(waveDumpRecord(low), 0), "claims 4294967280 bytes, and the file has 64");
    expectRefusal(asGzip(lying(waveDumpRecord(low), 0)), "claims 4294967280 bytes");
    expectRefusal(lying(waveDump2Record({volts}), 12), "WaveDump2, but its first record claims");
    expectRefusal(lying(waveDump2Record({volts}), 24), "claims 4294967280 channels");
    expectRefusal(raw(U16{0xCAED}) + lying(compassHit(0, 0, low), 21), "CoMPASS, but its first record claims");
    expectRefusal(replaced(waveDumpText(low), "h: 20", "h: 4000000000"), "claims 4000000000 samples, and has 20");
}

TEST_F(Waveforms, RecordingsGiveTheirKnownFigures) {
    struct Known {
        const char* name;
        U64 waveforms;
        double sum;
        Waveform baselines;
        double within;
    };
    for (const Known& known : {Known{"toward_sipm_single_wave0.dat", 293, 6552916, {45.469}, 5e-4},
                               {"toward_sipm_coinc_wave0.dat", 41, 25465611, {96.710}, 5e-4},
                               {"toward_hpge_wave0.dat", 8, 32904353, {233.633}, 5e-4},
                               {"pydrs4_test.dat", 1000, 33488862804, {32743.25}, 5e-3},
                               {"mule_three_channels_WD2.bin", 246, -6152, {0.1935, -0.3807, 0.1154}, 5e-5}}) {
        const auto file = outsideData(std::string("waveforms/") + known.name);
        SKIP_WITHOUT(file);
        const db::Inspection found = db::inspect(file);
        const auto content = std::get<db::WaveformContent>(found.content);
        EXPECT_EQ(content.waveforms, known.waveforms);
        EXPECT_NEAR(static_cast<double>(content.spread.sum), known.sum, 1e-3);
        EXPECT_EQ(found.cut.empty(), known.waveforms != 293);
        Waveform baselines;
        for (const auto& [number, channel] : content.channels) {
            baselines.push_back(channel.baselines / static_cast<double>(channel.waveforms));
        }
        EXPECT_THAT(baselines, Pointwise(DoubleNear(known.within), known.baselines));
        double asTheEngineGetsThem = 0;
        for (const Waveform& waveform : waveformsOf(contentOf(file))) {
            asTheEngineGetsThem = std::accumulate(waveform.begin(), waveform.end(), asTheEngineGetsThem);
        }
        EXPECT_NEAR(asTheEngineGetsThem, known.sum, 0.1);
    }
}

}  // namespace
}  // namespace beambench::test
