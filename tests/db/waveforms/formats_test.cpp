// How a binary file is recognized, and that all of it is read.

#include "db/array_file.hpp"
#include "db/waveforms/fixture.hpp"
#include "support/compression.hpp"
#include "support/mutation.hpp"
#include "support/read_anything.hpp"

namespace beambench::test {
namespace {

using std::string_literals::operator""s;

class BinaryFormats : public BinaryFiles {};

TEST_F(BinaryFormats, OneThatIsNotReadIsRefusedByItsName) {
    const std::string samples = rawAs<U16>(noisyPulse(900, 2, 100, 1, 2000));
    const std::string siglent = raw(std::array<U32, 5>{2, 1, 0, 0, 0}) + raw(500.0) + raw(U32{7});
    for (const auto& [bytes, name] :
         std::vector<std::pair<std::string, const char*>>{{siglent + samples, "Siglent .bin"},
                                                          {":WFMPRE:BYT_NR 2;" + samples, "Tektronix .isf"},
                                                          {"root\0\0\xF5\x14"s + samples, "ROOT"},
                                                          {"PK\x03\x04" + samples, ".npz"},
                                                          {"MATLAB 5.0 MAT-file" + samples, "MATLAB"},
                                                          {"TDSm" + samples, "TDMS"}}) {
        for (const char* setting : {"calo.record_samples=0", "calo.record_samples=252"}) {
            EXPECT_THAT(
                refusalOf("inspect", file(bytes), {setting}),
                testing::AllOf(testing::HasSubstr(name), testing::Not(testing::HasSubstr("record_samples"))));
        }
    }
}

TEST_F(BinaryFormats, ALaterCompassFileMayHaveACalibratedEnergy) {
    for (const char* setting : {"calo.record_samples=0", "calo.record_samples=200"}) {
        const auto report = reportOf("inspect", sample("compass_calibrated_1.BIN"), {setting});
        EXPECT_EQ(report.at("format"), "compass");
        EXPECT_EQ(report.at("fills"), 12);
        EXPECT_EQ(report.at("sample_sum"), 30842874);
    }
}

TEST_F(BinaryFormats, ALaterCompassFileMayHaveAnyLayout) {
    const Waveform samples = noisyPulse(13000, 2, -900, 1, 200);
    for (unsigned fields = 8; fields < 16; ++fields) {
        std::string bytes;
        Waveform all;
        for (int hit = 0; hit < 4; ++hit) {
            bytes += compassHit(0, 3, samples, fields);
            all.insert(all.end(), samples.begin(), samples.end());
            EXPECT_EQ(samplesIn({file(bytes)}), all) << fields;
        }
    }
}

TEST_F(BinaryFormats, AProbesCodeInALaterCompassTableIsNoSample) {
    const auto report = reportOf("inspect", sample("compass_probe_1.csv"));
    EXPECT_EQ(report.at("samples"), 300);
    EXPECT_EQ(report.at("sample_sum"), 77388647);
    EXPECT_EQ(reportOf("process", sample("compass_probe_1.csv"), {"calo.polarity=negative"}).at("islands"), 20);
}

TEST_F(BinaryFormats, AnX742MayHaveItsBaselineNearZero) {
    const auto report = reportOf("inspect", sample("x742_low_baseline.dat"));
    EXPECT_EQ(report.at("fills"), 5);
    EXPECT_EQ(report.at("samples"), 1024);
    EXPECT_NEAR(report.at("sample_sum").get<double>(), 56842.6, 0.05);
}

TEST_F(BinaryFormats, JoinedWaveDumpFilesKeepTheirChannelsApart) {
    std::string other = waveDumpRecord(pulseOn(300, 10));
    other.replace(12, 4, raw(U32{5}));
    EXPECT_EQ(reportOf("inspect", file(waveDumpRecord(pulseOn(900, 10)) + other)).at("baselines").dump(),
              "[900.5,300.5]");
}

TEST_F(BinaryFormats, AppendedArraysAreFurtherFills) {
    const auto report = reportOf("inspect", sample("appended_fills.npy"));
    EXPECT_EQ(report.at("fills"), 5);
    EXPECT_EQ(report.at("sample_sum"), -5010400);
}

TEST_F(BinaryFormats, AnAppendedArrayOfAnotherShapeIsRefused) {
    EXPECT_THAT(refusalOf("inspect", file(npyFile("<i2", "(2,)", "1234") + npyFile("<i2", "(3,)", "123456"))),
                testing::HasSubstr("more arrays follow"));
}

TEST_F(BinaryFormats, BytesAfterTheLastArrayAreReported) {
    EXPECT_EQ(reportOf("inspect", file(npyFile("<i2", "(2,)", "1234") + "\x93NUM")).at("truncated"), true);
}

TEST_F(BinaryFormats, AModelsInputWithAppendedArraysIsRefused) {
    EXPECT_THAT([&] { db::ArrayReader(sample("appended_fills.npy")); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("more arrays follow")));
}

TEST_F(BinaryFormats, MidasEventsWithoutBanksAreNoDamage) {
    const auto report = reportOf("inspect", sample("fixed_format_events.mid"));
    EXPECT_EQ(report.at("events"), 12);
    EXPECT_EQ(report.at("events_without_banks"), 2);
    EXPECT_EQ(report.at("malformed_events"), 0);
}

TEST_F(BinaryFormats, MidasBanksWithADamagedFormatWordAreStillDamage) {
    const std::string damaged = midasEvent(1, banksBody(0x77, bank32("DATA", 1, "some bytes")));
    EXPECT_EQ(reportOf("inspect", file(midasEvent(0x8000, "{}") + damaged + midasEvent(0x8001, "{}")))
                  .at("malformed_events"),
              1);
}

TEST_F(BinaryFormats, EachCompressionGivesTheSameSamples) {
    const Waveform samples = noisyPulse(900, 2, 100, 1, 100'000);
    const std::string bytes = waveDumpRecord(samples);
    for (const auto pack : {asGzip, asBzip2, asXz, asZstd, asLz4}) {
        EXPECT_EQ(samplesIn({file(pack(bytes.substr(0, 999)) + pack(bytes.substr(999)))}), samples);
    }
}

TEST_F(BinaryFormats, ACompressedFileThatIsCutSaysSo) {
    std::string bytes;
    for (unsigned record = 0; record < 1000; ++record) {
        bytes += waveDumpRecord(noisyPulse(900, 2, 100, record));
    }
    for (const auto pack : {asGzip, asBzip2, asXz, asZstd, asLz4}) {
        const std::string packed = pack(bytes);
        const auto report = reportOf("inspect", file(packed.substr(0, packed.size() - 2000)));
        EXPECT_EQ(report.at("truncated"), true);
        EXPECT_GT(report.at("fills"), 600);
    }
}

TEST_F(BinaryFormats, AGzipFileThatFailsItsCheckSumIsRefused) {
    std::string packed = asGzip(waveDumpRecord(pulseOn(900, 100)));
    packed[packed.size() - 8] ^= 1;
    EXPECT_THAT(refusalOf("inspect", file(packed)), testing::HasSubstr("check sum"));
}

TEST_F(BinaryFormats, EventsInAnXzFileAreEvaluated) {
    EXPECT_EQ(call({"me", sample("events.lhe.xz"), "--out", scratch() / "me2.csv"}).json.at("evaluated"), 10);
}

TEST_F(BinaryFormats, AnyDamageGivesAResultOrARefusalThatNamesTheFile) {
    const std::string record = waveDumpRecord(pulseOn(900, 70, 9, 1, 20));
    const std::string array = npyFile("<i2", "(2, 2)", "12345678");
    const std::string hit = compassHit(0, 1, pulseOn(900, 70, 9, 1, 20), 0xF);
    for (const std::string& valid :
         {asGzip(record + record), asXz(record + record), asZstd(record + record), array + array + array,
          hit + hit, contentOf(sample("fixed_format_events.mid")),
          contentOf(sample("x742_low_baseline.dat")).substr(0, 4128),
          contentOf(sample("drs4_uneven_cells.dat")).substr(0, 6200),
          contentOf(sample("compass_probe_1.csv")).substr(0, 4000)}) {
        EXPECT_TRUE(rc::check([&] {
            const std::string path = file(mutated(valid));
            try {
                readAnything(path);
            } catch (const InputError& error) {
                RC_ASSERT(std::string_view(error.what()).starts_with(path));
            }
        }));
    }
}

TEST_F(BinaryFormats, OutsideRecordingsAreProcessedWithoutSettings) {
    for (const auto& [name, fills] : {std::pair{"toward_sipm_single_wave0.dat", 293},
                                      {"toward_sipm_coinc_wave0.dat", 41},
                                      {"toward_hpge_wave0.dat", 8},
                                      {"pydrs4_test.dat", 1000},
                                      {"mule_three_channels_WD2.bin", 82}}) {
        const auto path = outsideData("waveforms/"s + name);
        SKIP_WITHOUT(path);
        const auto report = reportOf("process", path);
        EXPECT_EQ(report.at("fills_written"), fills) << name;
        EXPECT_GT(report.at("islands"), 0) << name;
    }
}

}  // namespace
}  // namespace beambench::test
