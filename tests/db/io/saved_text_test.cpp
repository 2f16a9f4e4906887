// Encodings, units, dates and limits of the texts that people save.

#include <fmt/format.h>
#include <rapidcheck.h>
#include <sys/resource.h>

#include "bench/settings/toml_file.hpp"
#include "db/calibration_file.hpp"
#include "db/io/saving.hpp"
#include "db/io/text_decoder.hpp"
#include "db/table.hpp"
#include "db/utc.hpp"
#include "db/vertex_files.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class SavedText : public Cli {
protected:
    std::string firstDateOf(const std::string& rows) {
        const auto sets =
            db::readCalibrations(scratch().write("c.csv", "kind,part,value,valid_from\n" + rows), {});
        return sets.at(0).validFrom;
    }

    static std::string times(std::string_view text, std::size_t count) {
        std::string all;
        for (std::size_t i = 0; i < count; ++i) {
            all += text;
        }
        return all;
    }

    void expectTooDeep(const std::string& text) {
        const Outcome outcome = call({"settings", "--settings", scratch().write("deep.toml", text)});
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(errorOf(outcome), HasSubstr("nested 256 levels"));
    }
};

TEST_F(SavedText, IsDecodedWhereverItsPiecesEnd) {
    const std::string text = "20 °C, 5 µs\n";
    for (const std::string& bytes : {text, asUtf16(text), asUtf16(text, true), asWindows1252(text)}) {
        for (std::size_t cut = 4; cut < bytes.size(); ++cut) {
            db::TextDecoder decoder;
            std::string decoded;
            decoder.decode(bytes.substr(0, cut), false, decoded);
            decoder.decode(bytes.substr(cut), true, decoded);
            EXPECT_EQ(decoded, text);
        }
    }
    EXPECT_EQ(db::decodeText(times("\x80\xE9", 5000)), times("€é", 5000));
}

TEST_F(SavedText, ATableReadsTheSameInEachEncoding) {
    for (const std::string& bytes : encodingsOf("Prüfstand\nname;t (µs)\n" + times("Müller;1,5\n", 3000))) {
        const db::Table table(scratch().write("table", bytes), {"name", "t_us"});
        ASSERT_EQ(table.rows(), 3000);
        EXPECT_EQ(table.text(2999, 0), "Müller");
        EXPECT_EQ(table.number(0, 1), 1.5);
    }
}

TEST_F(SavedText, CaensTextsReadTheSameInEachEncoding) {
    const Waveform samples = pulseOn(900, 70, 9, 1, 20);
    for (const std::string& text :
         {waveDumpText(samples), waveDump2Text(samples, samples),
          fmt::format("BOARD;CHANNEL;TIMETAG;SAMPLES\n0;0;5;{}\n", fmt::join(samples, ";"))}) {
        for (const std::string& bytes : encodingsOf("Prüfstand bei 20 °C\n" + text)) {
            EXPECT_EQ(readRecording(scratch().write("file", bytes)).records.at(0).at(0), samples) << text;
        }
    }
}

TEST_F(SavedText, CaensTextsKeepTheirTimeStamps) {
    const Waveform samples = pulseOn(900, 70, 9, 1, 20);
    for (const auto& [text, ticks] :
         {std::pair{waveDumpText(samples), 59443}, {waveDump2Text(samples, samples), 99}}) {
        const auto record = db::openWaveforms({scratch().write("file", text)})->next([](auto&&...) {});
        EXPECT_EQ(record.value_or(db::RecordInfo{}).timeNs, 8 * ticks);
    }
}

TEST_F(SavedText, SettingsReadTheSameInEachEncoding) {
    for (const std::string& bytes : encodingsOf("# 20 °C\n[calib]\ntag = \"Müller\"\n")) {
        EXPECT_EQ(bench::loadSettings(scratch().write("a.toml", bytes), {}).calib.tag, "Müller");
    }
}

TEST_F(SavedText, ATablesUnitsAreConverted) {
    for (const char* text : {"x [cm],t (ns)\n2,500\n", "x_cm,t_ns\n2,500\n", "x,t_us\n(cm),ns\n2,500\n",
                             "x,t_us\n-,-\n20,0.5\n", "X / m;T in ms\n0,02;5e-4\n", "x,t_us\n2 cm,500 ns\n"}) {
        db::TableReader table(scratch().write("table", text), {"x", "t_us"}, {}, {{"x", "mm"}});
        db::TableReader::Row row;
        ASSERT_TRUE(table.next(row));
        EXPECT_DOUBLE_EQ(table.number(row, 0), 20) << text;
        EXPECT_DOUBLE_EQ(table.number(row, 1), 0.5) << text;
    }
}

TEST_F(SavedText, TheQuickWayToATablesNumbersGivesWhatTheUsualOneDoes) {
    const auto readWith = [](const std::filesystem::path& file,
                             bool (db::TableReader::*next)(db::TableReader::Row&)) {
        std::string seen;
        try {
            db::TableReader table(file, {"x", "t_us"}, {"absent"}, {{"x", "mm"}});
            for (db::TableReader::Row row; (table.*next)(row);) {
                for (std::size_t column = 0; column < 3; ++column) {
                    seen += fmt::format("{} {};", row.line, table.optionalNumber(row, column).value_or(NAN));
                }
            }
        } catch (const InputError& error) {
            seen += error.what();
        }
        return seen;
    };
    const auto odd =
        rc::gen::element<std::string>("", " ", "\t", "+1", "1,5", "1,234", "nan", "inf", "1e308", "1e999", "2 cm",
                                      "\"3\"", "\"a,b\"", "a b", "a;b", "0x1", "1e", "#", "4 ", "\xC2\xA0");
    const auto cell = rc::gen::weightedOneOf<std::string>(
        {{8, rc::gen::element<std::string>("1", "-2.5", " 3e-7", ".5", "-0")}, {1, odd}});
    EXPECT_TRUE(rc::check([&] {
        const std::string separator = *rc::gen::element<std::string>(",", ";", "\t", "|", " ");
        std::string text = fmt::format("t_ns{0}note{0}x_cm{0}remark\n1{0}a{0}2{0}b\n", separator);
        for (int row = 0; row < 6; ++row) {
            const auto cells =
                *rc::gen::container<std::vector<std::string>>(*rc::gen::element(4U, 4U, 4U, 4U, 3U, 5U), cell);
            text += fmt::format("{}\n", fmt::join(cells, separator));
        }
        const auto file = scratch().write("table", text);
        RC_ASSERT(readWith(file, &db::TableReader::nextOfNumbers) == readWith(file, &db::TableReader::next));
    }));
}

TEST_F(SavedText, LinesInOtherUnitsAreConverted) {
    for (const char* text : {"x (cm),y (cm),z (cm),dx,dy,dz,t (ps)\n0,0,2,1,0,1,500\n",
                             "x,y,z,dx,dy,dz,t\nm,m,m,-,-,-,us\n0,0,0.02,1,0,1,5e-4\n"}) {
        const vertex::Line line = db::readLines(scratch().write("lines", text)).lines.at(0);
        EXPECT_FLOAT_EQ(line.z, 20) << text;
        EXPECT_DOUBLE_EQ(line.t, 0.5) << text;
    }
}

TEST_F(SavedText, AUnitOfAnotherQuantityIsRefused) {
    const auto file = scratch().write("table", "counts,t (V)\n1,2\n");
    EXPECT_THAT([&] { db::Table(file, {"counts"}, {"t_us"}); },
                ThrowsMessage<InputError>(HasSubstr("in a unit that is known")));
}

TEST_F(SavedText, DatesReadAsSpreadsheetsWriteThem) {
    for (const char* date :
         {"2026-01-31", "2026/1/31", "31.01.2026", "31.1.26", "31/01/2026", "1/31/2026", "1/31/26", "31-01-2026",
          "31 Jan 2026", "31-JAN-26", "January 31, 2026", "Saturday, 31 January 2026"}) {
        EXPECT_EQ(db::parseUtc(date), "2026-01-31T00:00:00.000Z") << date;
    }
    EXPECT_EQ(db::parseUtc("02/02/2026"), "2026-02-02T00:00:00.000Z");
}

TEST_F(SavedText, TimesAreTurnedIntoUtc) {
    for (const char* time :
         {"2026-01-31T23:05Z", "1/31/2026 11:05 PM", "31.01.2026 23:05:00", "2026-02-01T04:35:00+05:30",
          "2026-01-31 18:05:00.000000-0500", "2026-01-31 23:05 UTC", "2/1/2026 12:05 am +01"}) {
        EXPECT_EQ(db::parseUtc(time, db::DayOrder::MonthFirst), "2026-01-31T23:05:00.000Z") << time;
    }
    EXPECT_EQ(db::parseUtc("2026-01-31T23:05:07.25"), "2026-01-31T23:05:07.250Z");
}

TEST_F(SavedText, ImpossibleDatesAreRefused) {
    for (const char* date :
         {"", "2026-02-30", "31/31/2026", "0/1/2026", "2026-01-31T24:00", "31 Foo 2026", "2026-01-311", "46053"}) {
        EXPECT_EQ(db::parseUtc(date, db::DayOrder::DayFirst), std::nullopt) << date;
    }
}

TEST_F(SavedText, AnAmbiguousDateIsRefused) {
    for (const char* others : {"", "delay,b,1,13/02/2026\ndelay,c,1,02/13/2026\n"}) {
        EXPECT_THAT([&] { firstDateOf(std::string("delay,a,1,01/02/2026\n") + others); },
                    ThrowsMessage<InputError>(
                        HasSubstr("c.csv:2: in '01/02/2026' the day and the month could be confused")));
    }
}

TEST_F(SavedText, AnotherDateOfTheTableSettlesTheOrder) {
    EXPECT_EQ(firstDateOf("delay,a,1,01/02/2026\ndelay,b,1,13/02/2026\n"), "2026-02-01T00:00:00.000Z");
    EXPECT_EQ(firstDateOf("delay,a,1,01/02/2026\ndelay,b,1,02/13/2026\n"), "2026-01-02T00:00:00.000Z");
}

TEST_F(SavedText, ATableThatIsWrongInItsFirstRowIsRefusedInLittleMemory) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "a sanitizer takes memory of its own";
#endif
    const std::string file =
        scratch().write("t.csv", "kind,part,value,t_us,counts,slot,channel,x,y\n" + times("a\n", 2'000'000));
    for (const Arguments& command :
         {Arguments{"calib", "import", file},
          {"fit", file},
          {"simulate", "--fills", "1", "--out", scratch() / "a.npy", "--set", "crate.channel_map=" + file}}) {
        int status = 0;
        rusage usage{};
        wait4(start(command), &status, 0, &usage);
        EXPECT_EQ(WEXITSTATUS(status), 2);
        EXPECT_THAT(contentOf(scratch() / "out"), HasSubstr("t.csv:2: "));
        EXPECT_LT(usage.ru_maxrss, 200 * 1024) << command[0];
    }
}

TEST_F(SavedText, TomlThatDottedKeysNestTooDeeplyIsRefused) {
    expectTooDeep("x = " + times("{" + times("a.", 3900) + "a = [\n", 120) + "1" + times("]}\n", 120));
    expectTooDeep("x = " + times("{'#'.\"]}\"." + times("a.", 100) + "a = [ # ]}\n", 3) + "1" + times("]}\n", 3));
    expectTooDeep("[" + times("a.", 200) + "a]\n" + times("b.", 200) + "b = 1\n");
}

TEST_F(SavedText, PointsOutsideTomlsKeysAreNoLevels) {
    const std::string text =
        fmt::format("# {0}\n[calib]\ntag = \"\"\"\n{0}\"\"\"\n[calo]\nthresholds = [{1}1.5]\n",
                    times(".[", 20) + times(".", 300), times("1.5, ", 300));
    EXPECT_NO_THROW(std::ignore = bench::readToml(scratch().write("a.toml", text), 1));
}

}  // namespace
}  // namespace beambench::test
