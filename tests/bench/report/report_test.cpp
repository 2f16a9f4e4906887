#include "bench/report/report.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "beambench/errors.hpp"

namespace beambench::test {
namespace {

bench::Report sampleReport() {
    bench::Report report;
    report.add("fills", 3U).add("fit/chi2", 1.5).add("bias", std::optional<double>());
    return report.addRows("runs", {bench::Report().add("run", 7)});
}

TEST(ReportValues, AreReadByTheirKeys) {
    const bench::Report report = sampleReport();
    EXPECT_EQ(std::get<std::int64_t>(report.at("fills")), 3);
    EXPECT_EQ(std::get<double>(report.at("fit/chi2")), 1.5);
    EXPECT_EQ(std::get<std::int64_t>(report.rows("runs").at(0).at(0).second), 7);
}

TEST(ReportValues, AWrongKeyIsRefusedWithTheNearest) {
    EXPECT_THAT([] { std::ignore = sampleReport().at("fils"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("the nearest is fills")));
}

TEST(ReportValues, BecomeOneJsonObject) {
    EXPECT_EQ(sampleReport().toJson(),
              "{\"fills\":3,\"fit\":{\"chi2\":1.5},\"bias\":null,\"runs\":[{\"run\":7}]}\n");
}

TEST(ReportValues, AnEmptyTextIsPrintedAsNone) {
    EXPECT_EQ(bench::Report().add("damage", "").toText(), "damage:  none\n");
}

TEST(ReportValues, OnlyAnUnknownValueIsADashInATable) {
    const bench::Report::Rows rows{
        bench::Report().add("a", std::optional<double>()).add("b", NAN).add("c", "unknown")};
    EXPECT_EQ(bench::Report().addRows("rows", rows).toText(), "a  b  c\n-  -  unknown\n");
}

TEST(ReportValues, BecomeAlignedText) {
    EXPECT_EQ(sampleReport().toText(), "fills:     3\nfit/chi2:  1.5\nbias:      unknown\nrun\n7\n");
}

}  // namespace
}  // namespace beambench::test
