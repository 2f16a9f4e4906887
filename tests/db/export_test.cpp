// What other programs get: the CF bank, HDF5, CSV text and HTML; and g-2's template files.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "db/export/hdf5_export.hpp"
#include "db/io/bytes.hpp"
#include "db/io/csv_writer.hpp"
#include "db/report/page.hpp"
#include "db/table.hpp"
#include "db/template_file.hpp"
#include "engine/calo/pulses/curve.hpp"
#include "hdf5_reading.hpp"
#include "plain_run.hpp"
#include "support/calo_fixture.hpp"
#include "support/recordings.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Export : public RunTest {
protected:
    std::vector<double> column(const std::filesystem::path& run, const char* name, const char* heading) {
        table(run, name);
        const db::Table rows(scratch() / "table.csv", {heading});
        std::vector<double> values;
        while (values.size() < rows.rows()) {
            values.push_back(rows.number(values.size(), 0));
        }
        return values;
    }
};

TEST_F(Export, Hdf5HoldsWhatTheTablesDo) {
    const auto file = take(request(3, {"calo.islands=truncated"})).files.at(0);
    const auto out = scratch() / "run.h5";
    db::RunReader run(file);
    EXPECT_EQ(db::exportHdf5(run, out, db::Existing::Keep), 3);
    EXPECT_GT(numbers(out, "pulses/time_ns").size(), 90);
    EXPECT_EQ(numbers(out, "pulses/time_ns"), column(file, "pulses", "time_ns"));
    EXPECT_EQ(numbers(out, "islands/first_sample"), column(file, "islands", "first_sample"));
    EXPECT_EQ(numbers(out, "samples"), column(file, "samples", "value"));
    EXPECT_EQ(numbers(out, "qsum/value"), column(file, "qsum", "value"));
    EXPECT_EQ(numbers(out, "histogram/sum"), column(file, "histogram", "sum"));
}

TEST_F(Export, Hdf5DescribesItsContentInAttributes) {
    const auto file = take(request(1, {"crate.channels=1", "calo.islands=truncated"})).files.at(0);
    const auto out = scratch() / "run.h5";
    db::RunReader run(file);
    db::exportHdf5(run, out, db::Existing::Keep);
    EXPECT_EQ(textAttribute(out, "positrons/energy_mev", "units"), "MeV");
    EXPECT_EQ(textAttribute(out, "settings", "calo.islands"), "truncated");
}

TEST_F(Export, Hdf5ReplacesNeitherAKeptFileNorARun) {
    const auto file = writePlainRun(scratch(), plainHeader());
    const auto out = scratch().write("run.h5", "an earlier export");
    const std::string before = contentOf(out);
    for (const auto& target : {out, file}) {
        db::RunReader again(file);
        EXPECT_THROW(db::exportHdf5(again, target, target == out ? db::Existing::Keep : db::Existing::Replace),
                     InputError);
    }
    EXPECT_EQ(contentOf(out), before);
    EXPECT_EQ(storedFills(file).size(), 2);
}

TEST_F(Export, Hdf5OfFloatsIsInTheirUnit) {
    const auto recording = scratch().write("floats", waveDump2Record({pulseOn(0.25, 1.5, 150, 0)}));
    db::RunReader run(replay(recording, {"calo.threshold=1"}).files.at(0));
    const auto file = scratch() / "floats.h5";
    db::exportHdf5(run, file, db::Existing::Keep);
    EXPECT_EQ(numbers(file, "samples").at(8), 1.75);
    EXPECT_EQ(numbers(file, "qsum/value").at(4), 1.5);
    EXPECT_EQ(numbers(file, "histogram/sum").back(), 8 * 0.25);
    EXPECT_EQ(numbers(file, "histogram/pedestal_sum").at(0), 0.25);
    EXPECT_EQ(textAttribute(file, "pedestals/noise", "units"), "the file's unit");
}

TEST_F(Export, TheCfBankIsLaidOutAsInG2) {
    const auto file = take(request(1, {"crate.channels=1", "record.compression=none"})).files.at(0);
    const std::string bytes = contentOf(file);
    const auto* bank = reinterpret_cast<const std::byte*>(bytes.data()) + bytes.rfind("CF01") + 12;
    const std::vector<double> times = column(file, "pulses", "time");
    EXPECT_EQ(db::load<std::uint32_t>(bank), 1);
    ASSERT_EQ(db::load<std::uint32_t>(bank + 4), times.size());
    EXPECT_EQ(db::load<std::uint32_t>(bank - 4), 8 + (28 * times.size()));
    const auto [time, phase, energy, pedestal, chi2] = db::load<std::array<float, 5>>(bank + 8);
    const auto [peak, value] = db::load<std::array<std::int32_t, 2>>(bank + 28);
    EXPECT_NEAR(time, times.at(0), 1e-3);
    EXPECT_NEAR(peak + 0.5 - phase, times[0], 1e-6);
    EXPECT_NEAR(value - double{pedestal}, energy, 0.08 * energy + 8);
    EXPECT_GT(chi2, 0);
}

TEST(TemplateFile, G2sRowsBecomeOneCurve) {
    const Scratch scratch;
    const std::string bytes = g2TemplateFile();
    const calo::Curve curve(db::readTemplateFile(scratch.write("t.bin", bytes)));
    EXPECT_NEAR(curve.before(), 9.5, 0.01);
    for (const double time : {-3.21, -0.5, 2.77, 11.0}) {
        EXPECT_NEAR(curve.at(time), testShape(time), 1e-3);
    }
}

TEST(TemplateFile, OfTheWrongSizeIsRefused) {
    const Scratch scratch;
    const std::string bytes = g2TemplateFile();
    EXPECT_THAT([&] { std::ignore = db::readTemplateFile(scratch.write("short.bin", bytes.substr(4))); },
                ThrowsMessage<InputError>(HasSubstr("short.bin: has 8332 bytes")));
}

TEST(UsersText, StaysTextInCsv) {
    const Scratch scratch;
    const std::vector<std::string> texts{"=SUM(A1)", "a,\"b\"\nc", "#3", "'quoted", "-x", "Mixed Case µ"};
    db::CsvWriter csv(scratch / "t.csv", db::Existing::Keep, "name,n");
    for (const std::string& text : texts) {
        csv.row(text, -1);
    }
    csv.commit();
    EXPECT_EQ(linesOf(scratch / "t.csv").at(1), "'=SUM(A1),-1");
    const db::Table table(scratch / "t.csv", {"name"});
    ASSERT_EQ(table.rows(), texts.size());
    for (std::size_t row = 0; row < texts.size(); ++row) {
        EXPECT_EQ(table.text(row, 0), texts[row]);
    }
}

TEST(UsersText, StaysTextInHtml) {
    const Scratch scratch;
    db::Page page("<script>");
    page.addTable({{"<script>"}, {"<script>"}});
    page.addPlot({"<script>", "<script>", "<script>", {{"<script>", db::Series::Style::Dots, {{NAN, 1}}}}});
    page.write(scratch / "t.html", db::Existing::Keep);
    EXPECT_THAT(contentOf(scratch / "t.html"),
                testing::Not(testing::AnyOf(HasSubstr("<script"), HasSubstr("nan"))));
}

TEST(UsersText, LosesWhatXmlCannotHold) {
    EXPECT_EQ(db::escapeMarkup("µ&\x01\xC3"), "µ&#38;??");
}

TEST_F(Export, Hdf5JoinsSeveralCrates) {
    db::RunReader run(take(request(4, {"experiment.crates=3", "crate.channels=2"})).files.at(0));
    const auto out = scratch() / "crates.h5";
    EXPECT_EQ(db::exportHdf5(run, out, db::Existing::Keep), 4);
    EXPECT_THAT(numbers(out, "channels/crate"), testing::ElementsAre(1, 1, 2, 2, 3, 3));
    EXPECT_EQ(numbers(out, "channels/gain").size(), 6);
}

}  // namespace
}  // namespace beambench::test
