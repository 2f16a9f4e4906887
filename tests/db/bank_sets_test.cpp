// g-2's own sets of banks, without any of the bench's beside them.

#include "bench/analysis/run_export.hpp"
#include "hdf5_reading.hpp"
#include "support/inspection.hpp"

namespace beambench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class G2Sets : public InspectionTest {
protected:
    /// One fill's pedestals, Q-sum and island, each with `value` in it.
    static std::string setOf(const std::string& prefix, std::int16_t value) {
        const std::string island =
            raw(U32{0}) + raw(U16{1}) + raw(U16{1}) + raw(U32{0}) + raw(U32{90}) + raw(U32{1}) + raw(value);
        return bank32(prefix + "P01", 9, rawAs<float>({1, static_cast<double>(value)})) +
               bank32(prefix + "S01", 6, rawAs<U32>({1, static_cast<double>(value)})) +
               bank32(prefix + "T01", 5, island);
    }

    /// A Q histogram of two channels, whose bins hold -1, -2 and so on.
    static std::string histogramOf(U32 binsPerChannel, U32 first, U32 last, U32 decimation, U32 intervals = 1,
                                   U32 multiplier = 1) {
        std::string words =
            raw(std::array<U32, 7>{2 * binsPerChannel, first, last, decimation, intervals, multiplier, 2});
        for (U32 bin = 1; bin <= 2 * binsPerChannel; ++bin) {
            words += raw(-static_cast<std::int32_t>(bin));
        }
        return bank32("CQ01", 6, words);
    }

    /// A file of two events with these banks.
    [[nodiscard]] std::filesystem::path fileOf(const std::string& banks) const {
        const std::string event = midasEvent(1, banksBody(0x11, banks));
        return scratch().write("g2.mid", event + event);
    }

    bench::Report exportTo(const char* out, const std::string& banks, const std::string& name,
                           const std::string& set = "") const {
        return bench::exportRun({.run = fileOf(banks), .out = scratch() / out, .table = name, .bankSet = set}, {},
                                scratch() / "bench.sqlite");
    }
};

TEST_F(G2Sets, AHistogramIsExportedWithoutTheBenchsCounts) {
    const auto rows = table(fileOf(histogramOf(2, 100001, 100060, 30)), "histogram");
    ASSERT_EQ(rows.size(), 9);
    EXPECT_EQ(rows.back(), "1,1,1,1,-4,,");
}

TEST_F(G2Sets, AHistogramsBinsStartAtItsFirstSample) {
    EXPECT_THAT(table(fileOf(histogramOf(2, 100001, 100060, 30)), "histogram_bins"),
                ElementsAre("flush,crate,bin,first_sample,length", "0,1,0,100000,30", "0,1,1,100030,30",
                            "1,1,0,100000,30", "1,1,1,100030,30"));
}

TEST_F(G2Sets, AHistogramsBinsMayWidenFromPartToPart) {
    EXPECT_THAT(table(fileOf(histogramOf(3, 11, 18, 2, 2, 2)), "histogram_bins"),
                testing::IsSupersetOf({"0,1,0,10,2", "0,1,1,12,2", "0,1,2,14,4"}));
}

TEST_F(G2Sets, AHistogramMayDropOrKeepAShortLastBin) {
    EXPECT_EQ(table(fileOf(histogramOf(2, 1, 10, 4)), "histogram_bins").back(), "1,1,1,4,4");
    EXPECT_EQ(table(fileOf(histogramOf(3, 1, 10, 4)), "histogram_bins").back(), "1,1,2,8,2");
}

TEST_F(G2Sets, AHistogramOfAnotherLayoutIsRefused) {
    for (const auto& [bins, cause] : {std::pair{16U, "each of the 8 fills"}, {5U, "does not fit its range"}}) {
        const auto file = fileOf(histogramOf(bins, 1, 8, 4));
        EXPECT_THAT([&] { table(file, "histogram"); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }
}

TEST_F(G2Sets, Hdf5HasAHistogramWithUnknownCounts) {
    exportTo("g2.h5", histogramOf(1, 100001, 100030, 30), "");
    EXPECT_THAT(numbers(scratch() / "g2.h5", "histogram/sum"), ElementsAre(-1, -2, -1, -2));
    EXPECT_THAT(numbers(scratch() / "g2.h5", "histogram_bins/first_sample"), ElementsAre(100000, 100000));
    EXPECT_THAT(numbers(scratch() / "g2.h5", "histogram/fills"),
                testing::AllOf(testing::SizeIs(4), testing::Each(testing::IsNan())));
}

TEST_F(G2Sets, AFilesOnlySetIsReadWhateverItsPrefix) {
    for (const char* prefix : {"C", "T", "s", "0"}) {
        const auto file = fileOf(setOf(prefix, 7));
        EXPECT_THAT(table(file, "qsum"), ElementsAre("fill,crate,bin,value", "0,1,0,7", "1,1,0,7")) << prefix;
        EXPECT_EQ(table(file, "pedestals").back(), "1,1,0,7,,0,0") << prefix;
        EXPECT_EQ(table(file, "samples").back(), "1,1,0,0,90,7") << prefix;
    }
}

TEST_F(G2Sets, AnExportNamesTheSetsThatItLeavesOut) {
    const bench::Report report = exportTo("q.csv", setOf("T", 2) + setOf("C", 1) + setOf("s", 3), "qsum");
    EXPECT_EQ(linesOf(scratch() / "q.csv").back(), "1,1,0,1");
    EXPECT_THAT(std::get<std::vector<std::string>>(report.at("bank_sets_left_out")), ElementsAre("T", "s"));
}

TEST_F(G2Sets, AnotherSetIsExportedOnRequest) {
    exportTo("q.csv", setOf("C", 1) + setOf("s", 3), "qsum", "s");
    EXPECT_EQ(linesOf(scratch() / "q.csv").back(), "1,1,0,3");
}

TEST_F(G2Sets, SeveralSetsWithoutTheMainOneNeedAChoice) {
    EXPECT_THAT([&] { exportTo("q.csv", setOf("T", 2) + setOf("s", 3), "qsum"); },
                ThrowsMessage<InputError>(HasSubstr("T, s: choose one with --bank-set")));
}

TEST_F(G2Sets, ASetThatTheFileLacksIsRefused) {
    EXPECT_THAT([&] { exportTo("q.csv", setOf("C", 1), "qsum", "T"); },
                ThrowsMessage<InputError>(HasSubstr("no set of banks T, but only C")));
}

TEST_F(G2Sets, AnotherExperimentsBankWithASimilarNameIsNoSet) {
    EXPECT_EQ(table(fileOf(bank32("TS01", 6, rawAs<U32>({99, 5})) + setOf("s", 3)), "qsum").back(), "1,1,0,3");
}

TEST_F(G2Sets, ProcessRefusesAFillOfAnySetThatKeptNoRawData) {
    bench::RunRequest start = request(std::nullopt);
    start.replay = fileOf(setOf("T", 2));
    EXPECT_THAT(attempt(start).error, HasSubstr("kept no raw data"));
}

}  // namespace
}  // namespace beambench::test
