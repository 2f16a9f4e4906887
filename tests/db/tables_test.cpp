// Tables and settings, however they were typed or saved.

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "bench/procedures/procedure.hpp"
#include "db/calibration_file.hpp"
#include "db/channel_map_file.hpp"
#include "db/events/event_file.hpp"
#include "db/histogram_file.hpp"
#include "db/io/text_rows.hpp"
#include "db/vertex_files.hpp"
#include "support/recordings.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Tables : public RunTest {
protected:
    /// Reads the table in each way of saving it: also with its columns in reverse order, and as NumPy saves it.
    void expectAlways(const std::string& clean, const Waveform& expected,
                      const std::function<Waveform(const std::filesystem::path&)>& read) {
        std::vector<std::string> texts = variationsOf(clean);
        texts.push_back("# " + replaced(clean, ",", "  "));
        std::string& reversed = texts.emplace_back();
        std::vector<std::string> cells;
        for (const std::string& row : linesOf(scratch().write("table", clean))) {
            cells.resize(db::splitCells(row, ',', cells));
            reversed += fmt::format("{}\n", fmt::join(cells.rbegin(), cells.rend(), ","));
        }
        for (const std::string& text : texts) {
            EXPECT_EQ(read(scratch().write("table", text)), expected) << text;
        }
    }
};

TEST_F(Tables, Lines) {
    expectAlways("x,y,z,dx,dy,dz\n1.125,0,-2.5,1,0,1\n0,0,3.75,0,1,0.5\n", {1.125, -2.5, 0.5},
                 [](const auto& file) {
                     const auto lines = db::readLines(file).lines;
                     return Waveform{lines.at(0).x, lines.at(0).z, lines.at(1).dz};
                 });
}

TEST_F(Tables, Vertices) {
    expectAlways("x,y,z,n_tracks\n0.5,0,-2.25,12\n", {-2.25, 12}, [](const auto& file) {
        const vertex::Vertex found = db::readVertices(file).at(0);
        return Waveform{found.z, static_cast<double>(found.lines)};
    });
}

TEST_F(Tables, AnOptionalColumnIsNotMissedForItsSpellingOrAUnit) {
    const auto read = [&](const char* name) {
        return db::readLines(scratch().write("lines", fmt::format("x,y,z,dx,dy,dz,t,{}\n0,0,0,1,0,1,5,2\n", name)))
            .lines.at(0)
            .tErr;
    };
    EXPECT_EQ(read("T err"), 2);
    EXPECT_EQ(read("t_err [us]"), 2000);
}

TEST_F(Tables, Histograms) {
    expectAlways("t_us,counts\n30.125,1000\n30.25,990\n30.375,7\n", {30.125, 1000, 7}, [](const auto& file) {
        const auto bins = db::readHistogram(file).bins;
        return Waveform{bins.at(0).us, bins.at(0).counts, bins.at(2).counts};
    });
}

TEST_F(Tables, Points) {
    const std::string header =
        "E_g1,px_g1,py_g1,pz_g1,E_g2,px_g2,py_g2,pz_g2,E_t,px_t,py_t,pz_t,E_tbar,px_tbar,py_tbar,pz_tbar";
    expectAlways(header + ",alpha_s\n750,0,0,750,750,0,0,-750,750,1.5,2,3,750,-1.5,-2,-3,0.118\n",
                 {-750, -1.5, 0.118}, [](const auto& file) {
                     db::FileEvent event;
                     db::openEvents(file)->next(event);
                     return Waveform{event.momenta[1].z, event.momenta[3].x, event.alphaS.value_or(0)};
                 });
}

TEST_F(Tables, Calibrations) {
    expectAlways("kind,part,value\ndelay,a,-0.25\ndelay,b,1.5\n", {-0.25, 1.5}, [](const auto& file) {
        const auto constants = db::readCalibrations(file, {}).at(0).constants;
        return Waveform{constants.at(0).value, constants.at(1).value};
    });
}

TEST_F(Tables, ChannelMaps) {
    expectAlways("slot,channel,x,y\n2,4,2,1\n3,0,-1,1\n", {3, -1, 4}, [](const auto& file) {
        const wire::ChannelMap map = db::readChannelMap(file);
        return Waveform{static_cast<double>(map.at(0).slot), static_cast<double>(map.at(0).x),
                        static_cast<double>(map.at(1).channel)};
    });
}

TEST_F(Tables, AChannelMapReadsTheSameHoweverItWasSaved) {
    const wire::ChannelMap expected{{3, 0, 1, 1}, {2, 4, 2, 1}};
    for (const char* text :
         {"slot,channel,x,y\n2,4,2,1\n3,0,1,1",
          "\xEF\xBB\xBFMy map\r\n\r\nY; X ;Note;Channel;SLOT\r\n1;2;\"a;b\";4;2\r\n;;;;\r\n1;1;;0;3\r\n",
          "# slot,channel,x,y\rMap of slot channel x y\rslot\tchannel\tx\ty\r3\t0\t1.0\t1\r\"2\"\t4\t2\t1\r"}) {
        EXPECT_EQ(db::readChannelMap(scratch().write("map.csv", text)), expected) << text;
    }
}

TEST_F(Tables, ABadChannelMapIsRefusedWithTheCause) {
    for (const auto& [text, cause] :
         {std::pair{"slot,channel,x,y\n\n13,0,1,1", "map.csv:3: slot is '13'"},
          {"slot,channel,x,y\n1,0,1,1\n1,0,2,1", "map.csv:3: slot 1, channel 0 is listed twice"},
          {"slot,channel,x,y\n1,0,1,1\n#DIV/0!,1,2,1", "map.csv:3: slot is '#DIV/0!'"},
          {"slot;channel;x;y\n1;0;1,000;1", "may be decimal or mark thousands"},
          {"slot,channel,x,y\n1,0,1,5,1", "map.csv:2: the row has more cells"},
          {"slot;channel;x;y\n1;0;-123,456;1", "may be decimal or mark thousands"},
          {"slot,x,y\n1,1,1", "columns channel, x, y"}}) {
        const auto file = scratch().write("map.csv", text);
        EXPECT_THAT([&] { std::ignore = db::readChannelMap(file); }, ThrowsMessage<InputError>(HasSubstr(cause)));
    }
}

TEST_F(Tables, SettingsReadTheSameHoweverTheyWereSaved) {
    const std::string clean =
        "version = 1\n[calo]\nthreshold = 7.5\npolarity = \"negative\"\n[calib]\ntag = \"\"\"\nKeep = "
        "Case\"\"\"\n";
    for (const std::string& text :
         {clean, replaced(clean, "\n", "\r"), "\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"),
          "# My crate\n\n" + clean,
          replaced(replaced(replaced(clean, "calo", "CALO"), "thre", "Thre"), "neg", "Neg"),
          replaced(clean, "version", "Version")}) {
        const bench::Settings settings =
            bench::loadSettings(scratch().write("a.toml", text), {"Crate.Samples=800"});
        EXPECT_EQ(settings.calo.engine.threshold, 7.5) << text;
        EXPECT_EQ(settings.calo.usualPolarity(), calo::Polarity::Negative);
        EXPECT_EQ(settings.calib.tag, "Keep = Case");
        EXPECT_EQ(settings.crate.samples, 800);
    }
}

TEST_F(Tables, AProceduresKeysMayBeInAnyCase) {
    const auto file = scratch().write("p.toml", "[[Step]]\r\nName = \"Quiet\"\r\nMEASURE = \"baseline\"\r\n");
    EXPECT_EQ(bench::loadProcedure(file, {}).steps.at(0).name, "Quiet");
}

TEST_F(Tables, SettingsThatAreAmbiguousGetTheirCause) {
    for (const auto& [text, cause] :
         {std::pair{"[calo]\nthreshold = 7,5", "a.toml:2: write a number with a decimal point"},
          {"My crate\n[calo]", "a.toml:1: write key = value, and start a title"},
          {"[calo]\npolarity = negative", "a.toml:2: put text in quotes"},
          {"[calo]\nthreshold = 1\nThreshold = 2", "a.toml:3: "},
          {"[calo]\nTreshold = 1", "the nearest is calo.threshold"}}) {
        const auto file = scratch().write("a.toml", text);
        EXPECT_THAT([&] { std::ignore = bench::loadSettings(file, {}); },
                    ThrowsMessage<InputError>(HasSubstr(cause)));
    }
    EXPECT_THAT([] { std::ignore = bench::loadSettings({}, {"calo.threshold=7,5"}); },
                ThrowsMessage<InputError>(HasSubstr("decimal point")));
}

}  // namespace
}  // namespace beambench::test
