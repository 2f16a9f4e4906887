// Binary samples without headers.

#include "db/waveforms/fixture.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

class BareSampleFiles : public BinaryFiles {};

TEST_F(BareSampleFiles, NeedTheirRecordLength) {
    for (const char* name : {"bare_signed.dat", "bare_pedestal_run.dat", "bare_long_records.dat"}) {
        EXPECT_THAT(refusalOf("inspect", sample(name)), testing::HasSubstr("give calo.record_samples"));
    }
}

TEST_F(BareSampleFiles, AColumnOfTextIsNotProcessedWithoutItsRecordLength) {
    const std::string text = file(fmt::format("{}\n", fmt::join(pulseOn(900, 100), "\n")));
    EXPECT_THAT(refusalOf("process", text), testing::HasSubstr("calo.record_samples, which is 200 if all is one"));
    EXPECT_TRUE(reportOf("inspect", text).at("fills").is_null());
}

TEST_F(BareSampleFiles, ThatPassZeroAreSigned) {
    const auto report = reportOf("inspect", sample("bare_signed.dat"), {"calo.record_samples=200"});
    EXPECT_EQ(report.at("fills"), 10);
    EXPECT_EQ(report.at("least_sample"), -504);
    EXPECT_EQ(report.at("greatest_sample"), 6);
}

TEST_F(BareSampleFiles, ShowTheirSignEvenInTheLastRecord) {
    std::string bytes;
    for (const std::string quiet = rawAs<std::int16_t>(noisyPulse(100, 2, 0, 1)); bytes.size() < 2'000'000;) {
        bytes += quiet;
    }
    const Waveform last = noisyPulse(100, 2, -400, 2);
    EXPECT_EQ(std::ranges::min(samplesIn({file(bytes + rawAs<std::int16_t>(last)), 600})), std::ranges::min(last));
}

TEST_F(BareSampleFiles, InTheUpperHalfOfTheRangeNeedTheirType) {
    const Waveform samples = noisyPulse(-1700, 2, 300, 1);
    const std::string path = file(rawAs<std::int16_t>(samples));
    EXPECT_THAT(refusalOf("inspect", path, {"calo.record_samples=600"}),
                testing::HasSubstr("calo.sample_type, int16 or uint16"));
}

TEST_F(BareSampleFiles, AreReadAsTheTypeThatIsGiven) {
    const Waveform samples = noisyPulse(-1700, 2, 300, 1);
    const std::string path = file(rawAs<std::int16_t>(samples));
    EXPECT_EQ(samplesIn({path, 600, "I16"}), samples);
    EXPECT_EQ(reportOf("process", path, {"calo.record_samples=600", "calo.sample_type=int16"}).at("islands"), 1);
}

TEST_F(BareSampleFiles, AnUnknownTypeIsRefusedWithTheKnownOnes) {
    EXPECT_THAT(
        refusalOf("inspect", sample("bare_signed.dat"), {"calo.record_samples=200", "calo.sample_type=short"}),
        testing::HasSubstr("uint16, int16"));
}

TEST_F(BareSampleFiles, ThatLookLikeTextAreSamples) {
    const auto pedestals = reportOf("inspect", sample("bare_pedestal_run.dat"), {"calo.record_samples=1024"});
    EXPECT_EQ(pedestals.at("fills"), 8);
    EXPECT_EQ(pedestals.at("sample_sum"), 28671927);
    const auto longOnes = reportOf("inspect", sample("bare_long_records.dat"), {"calo.record_samples=8192"});
    EXPECT_EQ(longOnes.at("fills"), 4);
    EXPECT_EQ(longOnes.at("sample_sum"), 272084710);
}

TEST_F(BareSampleFiles, ThatAreAlsoLinesOfOneDigitNeedTheirType) {
    const std::string path = sample("bare_like_digits.dat");
    EXPECT_THAT(refusalOf("inspect", path, {"calo.record_samples=1024"}),
                testing::HasSubstr("may be text with one digit in each line, or binary"));
    EXPECT_EQ(reportOf("inspect", path, {"calo.record_samples=1024", "calo.sample_type=uint16"}).at("sample_sum"),
              27688920);
    EXPECT_EQ(reportOf("inspect", path, {"calo.record_samples=1024", "calo.sample_type=text"}).at("sample_sum"),
              32728);
}

TEST_F(BareSampleFiles, PedestalRunsAreReadAtAnyBaseline) {
    for (unsigned baseline = 40; baseline < 16384; baseline += 29) {
        const Waveform samples = noisyPulse(baseline, 2, 0, baseline, 2048);
        ASSERT_EQ(samplesIn({file(rawAs<U16>(samples)), 1024}), samples) << baseline;
    }
}

TEST_F(BareSampleFiles, OfEachUsualTypeAreReadAsThatType) {
    const auto check = [&]<class T>(T /*type*/, const Waveform& samples) {
        EXPECT_THAT(samplesIn({file(rawAs<T>(samples)), 600}),
                    testing::Pointwise(testing::DoubleNear(0.02), samples))
            << sizeof(T) << " bytes at " << samples[0];
    };
    check(std::uint8_t{}, noisyPulse(200, 1, -150, 1));
    check(std::int8_t{}, noisyPulse(0, 1, -90, 1));
    check(U16{}, noisyPulse(32768, 30, 9000, 1));
    check(std::int32_t{}, noisyPulse(0, 2, 300, 1));
    check(std::int32_t{}, noisyPulse(100000, 5, 3000, 1));
    check(float{}, noisyPulse(500, 2, 300, 1));
    check(float{}, noisyPulse(0, 0.002, 0.3, 1, 600, 0));
    check(double{}, noisyPulse(0, 0.002, 0.3, 1, 600, 0));
    check(double{}, noisyPulse(500, 2, 300, 1));
}

TEST_F(BareSampleFiles, OfAnyTypeAreReadRightOrRefused) {
    EXPECT_TRUE(rc::check([&] {
        const auto check = [&]<class T>(T /*type*/, double least, double range, bool bigEndian = false) {
            const auto share = [&](std::size_t from, std::size_t to) {
                return range * static_cast<double>(from + below(to - from)) / 1000;
            };
            const double pedestal = least + share(300, 700);
            const Waveform samples = noisyPulse(pedestal, 0.5 + static_cast<double>(below(4)),
                                                share(0, 500) - (range / 4), static_cast<unsigned>(below(1000)));
            try {
                RC_ASSERT(samplesIn({file(rawAs<T>(samples, bigEndian)), 600}) == samples);
            } catch (const InputError& error) {
                RC_ASSERT(std::string_view(error.what()).find("calo.sample_type") != std::string_view::npos);
            }
        };
        check(std::uint8_t{}, 0, 255);
        check(U16{}, 0, 16383);
        check(U16{}, 0, 16383, true);
        check(std::int16_t{}, -2048, 4095);
        check(std::int32_t{}, -2048, 4095);
        check(float{}, -2048, 4095);
    }));
}

}  // namespace
}  // namespace beambench::test
