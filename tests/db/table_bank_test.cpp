// Tables that describe themselves, from their producer to `inspect` and the exports.

#include "db/midas/table_bank.hpp"

#include "db/export/hdf5_export.hpp"
#include "db/io/bytes.hpp"
#include "hdf5_reading.hpp"
#include "plain_run.hpp"
#include "support/inspection.hpp"
#include "support/mutation.hpp"

namespace beambench::test {
namespace {

using db::ColumnType;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class TableBank : public InspectionTest {
protected:
    /// The next fill, with two rows of the table `hits`.
    db::EventContent fillWithHits() {
        db::EventContent content = run.nextFill();
        content.tables = hits;
        return content;
    }

    std::filesystem::path twoFillsWithHits() {
        run.write(fillWithHits());
        run.write(fillWithHits());
        return run.close();
    }

    /// The content of the bank CD in an event that has nothing else.
    [[nodiscard]] std::string bankOf(std::span<const db::TableRows> tables) const {
        const std::vector<std::byte> body = run.bodyOf({.tables = tables});
        return std::string(db::textOf(std::span(body).subspan(20, db::load<U32>(&body[16]))));
    }

    static std::vector<db::StoredTable> parse(const std::string& bank) {
        return db::parseTableBank(std::as_bytes(std::span(bank)));
    }

    PlainRun run{scratch(), plainHeader()};
    db::TableLayout layout{"hits", {{"strip", ColumnType::UInt16}, {"charge", ColumnType::Float, "fC"}}, 2};
    std::vector<U16> strips{3, 65535};
    std::vector<float> charges{1.5F, NAN};
    std::array<db::ColumnValues, 2> columns{strips, charges};
    std::array<db::TableRows, 1> hits{{{&layout, columns}}};
};

TEST_F(TableBank, IsLaidOutAsDocumented) {
    using namespace std::string_literals;
    EXPECT_EQ(bankOf(hits), "TBL1\4hits\2\5strip\2\0\6charge\6\2fC"s + raw(U32{2}) + raw(U16{3}) +
                                raw(U16{65535}) + raw(1.5F) + raw(charges[1]));
}

TEST_F(TableBank, IsExportedAsCsvWithFillAndCrateInFront) {
    EXPECT_THAT(table(twoFillsWithHits(), "Hits"),
                ElementsAre("fill,crate,strip,charge", "0,1,3,1.5", "0,1,65535,", "1,1,3,1.5", "1,1,65535,"));
}

TEST_F(TableBank, IsExportedToHdf5WithItsUnits) {
    db::RunReader reader(twoFillsWithHits());
    const auto out = scratch() / "run.h5";
    db::exportHdf5(reader, out, db::Existing::Keep);
    EXPECT_THAT(numbers(out, "hits/fill"), ElementsAre(0, 0, 1, 1));
    EXPECT_THAT(numbers(out, "hits/strip"), ElementsAre(3, 65535, 3, 65535));
    EXPECT_EQ(numbers(out, "hits/charge").at(2), 1.5);
    EXPECT_EQ(textAttribute(out, "hits/charge", "units"), "fC");
}

TEST_F(TableBank, IsListedByInspect) {
    const auto content = std::get<db::MidasContent>(db::inspect(twoFillsWithHits()).content);
    ASSERT_EQ(content.tables.size(), 1);
    EXPECT_EQ(content.tables.at("hits").rows, 4);
    EXPECT_EQ(content.tables.at("hits").columns, layout.columns());
}

TEST_F(TableBank, HasTheRowsOfEveryCrate) {
    run.writeBuilt(fillWithHits());
    EXPECT_THAT(table(run.close(), "hits"),
                ElementsAre("fill,crate,strip,charge", "0,1,3,1.5", "0,1,65535,", "0,2,3,1.5", "0,2,65535,"));
}

TEST_F(TableBank, BelongsToNoFillInAnEventWithoutOne) {
    run.write({.tables = hits});
    EXPECT_EQ(table(run.close(), "hits").at(1), "-1,1,3,1.5");
}

TEST_F(TableBank, WithoutRowsIsExportedAsItsHeading) {
    columns = {std::span<const U16>(), std::span<const float>()};
    EXPECT_THAT(table(twoFillsWithHits(), "hits"), ElementsAre("fill,crate,strip,charge"));
}

TEST_F(TableBank, KeepsTheExtremesOfEveryType) {
    const db::TableLayout all("all",
                              {{"a", ColumnType::UInt8},
                               {"b", ColumnType::Int16},
                               {"c", ColumnType::UInt16},
                               {"d", ColumnType::Int32},
                               {"e", ColumnType::UInt32},
                               {"f", ColumnType::Int64},
                               {"g", ColumnType::Float},
                               {"h", ColumnType::Double}},
                              1);
    const std::tuple<std::uint8_t, std::int16_t, U16, std::int32_t, U32, std::int64_t, float, double> row{
        UINT8_MAX, INT16_MIN, UINT16_MAX, INT32_MIN, UINT32_MAX, INT64_MIN, 0.1F, 1e300};
    const auto values = std::apply(
        [](const auto&... value) { return std::array{db::ColumnValues(std::span(&value, 1))...}; }, row);
    const std::array tables{hits[0], db::TableRows{&all, values}};
    run.write({.tables = tables});
    EXPECT_EQ(table(run.close(), "all").at(1),
              "-1,1,255,-32768,65535,-2147483648,4294967295,-9223372036854775808,0.1,1e+300");
}

TEST_F(TableBank, FitsInTheLargestEventThatItsLayoutGives) {
    const db::TableLayout large("large", {{"value", ColumnType::Double}}, 100000);
    const std::vector<double> values(100000);
    const db::ColumnValues column = values;
    const db::TableRows rows{&large, {&column, 1}};
    db::EventContent content = run.nextFill();
    content.tables = {&rows, 1};
    const std::size_t rawBytes = std::size_t{3} * kPlainSamples * sizeof(std::int16_t);
    EXPECT_GT(run.banks().sizeOf(content), run.banks().largest(rawBytes));
    EXPECT_LE(run.banks().sizeOf(content), run.banks().largest(rawBytes, {&large, 1}));
}

TEST_F(TableBank, AnUnknownNameIsRefusedWithTheRunsOwnTables) {
    const auto file = twoFillsWithHits();
    EXPECT_THAT([&] { table(file, "hitz"); }, ThrowsMessage<InputError>(HasSubstr("the nearest is hits")));
    EXPECT_FALSE(std::filesystem::exists(scratch() / "table.csv"));
}

TEST_F(TableBank, ColumnsThatChangeWithinARunAreRefused) {
    run.write(fillWithHits());
    layout = db::TableLayout("hits", {{"strip", ColumnType::UInt16}, {"charge", ColumnType::Float, "pC"}}, 2);
    run.write(fillWithHits());
    const auto file = run.close();
    EXPECT_THAT([&] { table(file, "hits"); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("the event at byte"), HasSubstr("other columns"))));
}

TEST_F(TableBank, ARunWithTooManyTablesIsRefused) {
    for (std::size_t i = 0; i <= db::kMaxTablesInRun; ++i) {
        layout = db::TableLayout(fmt::format("hits{}", i), layout.columns(), 2);
        run.write({.tables = hits});
    }
    const auto file = run.close();
    EXPECT_THAT([&] { table(file, "hits0"); }, ThrowsMessage<InputError>(HasSubstr("limit of 256 tables")));
}

TEST_F(TableBank, TooManyColumnsForHdf5AreRefused) {
    std::vector<db::TableColumn> many;
    while (many.size() < db::kMaxTableColumns) {
        many.push_back({fmt::format("c{}", many.size()), ColumnType::UInt8});
    }
    const std::vector<db::ColumnValues> noRows(many.size());
    for (int i = 0; i < 17; ++i) {
        const db::TableLayout wide(fmt::format("wide{}", i), many, 0);
        const std::array tables{db::TableRows{&wide, noRows}};
        run.write({.tables = tables});
    }
    db::RunReader reader(run.close());
    EXPECT_THAT([&] { db::exportHdf5(reader, scratch() / "run.h5", db::Existing::Keep); },
                ThrowsMessage<InputError>(HasSubstr("1024 columns")));
}

TEST_F(TableBank, DamageIsReportedByInspectWithItsPlace) {
    const std::string bank = bankOf(hits);
    const auto content = inspected<db::MidasContent>(
        midasEvent(1, banksBody(0x11, bank32("CD01", 1, bank.substr(0, bank.size() - 1)))));
    EXPECT_EQ(content.malformedEvents, 1);
    EXPECT_THAT(content.firstFault, HasSubstr("the event at byte 0, bank CD01: it is shorter"));
}

TEST_F(TableBank, AnotherExperimentsBankOfItsNameIsLeftAlone) {
    const auto content = inspected<db::MidasContent>(midasEvent(
        1,
        banksBody(0x11, bank32("CS01", 6, raw(U32{0})) + bank32("CD01", 1, "theirs") + bank32("CV01", 1, "too"))));
    EXPECT_EQ(content.malformedEvents, 0);
    EXPECT_TRUE(content.tables.empty());
}

TEST_F(TableBank, ValuesThatDoNotMatchTheLayoutAreRefused) {
    const std::vector<U16> three(3);
    const std::vector<float> threeFloats(3);
    const std::vector<float> one(1);
    using Values = std::vector<db::ColumnValues>;
    for (const Values& values :
         {Values{strips}, Values{charges, strips}, Values{strips, one}, Values{three, threeFloats}}) {
        EXPECT_THROW(std::ignore = layout.rowsOf(values), std::invalid_argument);
    }
}

TEST_F(TableBank, AnEventWithATableTwiceIsNotWritten) {
    EXPECT_THROW(std::ignore = bankOf(std::array{hits[0], hits[0]}), std::invalid_argument);
}

TEST_F(TableBank, ABankThatHasATableTwiceIsRefused) {
    const std::string bank = bankOf(hits);
    EXPECT_THAT([&] { parse(bank + bank.substr(4)); },
                ThrowsMessage<InputError>(HasSubstr("two tables named hits")));
}

TEST(TableLayout, RefusesEveryNameThatTheExportsUse) {
    std::vector<std::string> names = db::exportTableNames();
    names.insert(names.end(), {"traces", "settings", "readings"});
    for (const std::string& name : names) {
        EXPECT_THROW(db::TableLayout(name, {{"a"}}, 1), InputError) << name;
    }
}

TEST(TableLayout, RefusesColumnsThatNoExportCouldHold) {
    using Columns = std::vector<db::TableColumn>;
    for (const Columns& columns :
         {Columns{}, Columns{{"a"}, {"a"}}, Columns{{"fill"}}, Columns{{"a/b"}}, Columns{{"1st"}},
          Columns{{std::string(65, 'a')}}, Columns{{"a", ColumnType::Float, "m\n"}}}) {
        EXPECT_THROW(db::TableLayout("mine", columns, 1), InputError);
    }
}

TEST(TableLayout, RefusesMoreRowsThanAnEventCanHold) {
    EXPECT_THAT([] { db::TableLayout("mine", {{"a"}}, UINT32_MAX); },
                ThrowsMessage<InputError>(HasSubstr("limit")));
}

TEST_F(TableBank, AnyValuesAreReadBackAsWritten) {
    const db::TableLayout any("any", {{"small", ColumnType::UInt8}, {"wide", ColumnType::Int64, "ns"}}, 1000);
    EXPECT_TRUE(rc::check([&](const std::vector<std::int64_t>& wide) {
        const auto small =
            *rc::gen::container<std::vector<std::uint8_t>>(wide.size(), rc::gen::arbitrary<std::uint8_t>());
        const std::array<db::ColumnValues, 2> values{small, wide};
        const std::string bank = bankOf(std::array{db::TableRows{&any, values}, hits[0]});
        const std::vector<db::StoredTable> found = parse(bank);
        RC_ASSERT(found.size() == 2U);
        RC_ASSERT(found[0].rows == wide.size());
        for (std::size_t row = 0; row < wide.size(); ++row) {
            RC_ASSERT(std::get<std::int64_t>(found[0].at(row, 0)) == std::int64_t{small[row]});
            RC_ASSERT(std::get<std::int64_t>(found[0].at(row, 1)) == wide[row]);
        }
    }));
}

TEST_F(TableBank, AnyDamageGivesTablesWithinTheBankOrAnError) {
    const std::string valid = bankOf(hits);
    EXPECT_TRUE(rc::check([&] {
        const std::string bank = mutated(valid);
        try {
            for (const db::StoredTable& found : parse(bank)) {
                RC_ASSERT(found.values.size() == found.columns.size());
                for (const std::span<const std::byte> values : found.values) {
                    RC_ASSERT(values.size() >= found.rows);
                    RC_ASSERT(db::textOf(values).data() - bank.data() + std::ssize(values) <= std::ssize(bank));
                }
            }
        } catch (const InputError& error) {
            RC_ASSERT(std::string_view(error.what()).find('\n') == std::string_view::npos);
        }
    }));
}

}  // namespace
}  // namespace beambench::test
