// Tables of lines that hold several collisions.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "db/vertex_files.hpp"
#include "support/cli.hpp"

namespace beambench::test {
namespace {

class LineTables : public Cli {
protected:
    Outcome vertices(const std::filesystem::path& file, Arguments more = {}) {
        more.insert(more.begin(), {"vertex", file, "--force", "--out", scratch() / "found.csv"});
        return call(more);
    }

    /// The sample's six collisions of 20 lines, with other cells in the place of its event column.
    std::filesystem::path relabelled(const std::string& header,
                                     const std::function<std::string(int event)>& cells) {
        std::string text = header + ",x,y,z,dx,dy,dz\n";
        for (const std::string& line : linesOf(inSource("tests/samples/events/lines_with_event_column.csv"))) {
            text += line.starts_with("event") ? "" : cells(std::stoi(line)) + line.substr(line.find(',')) + '\n';
        }
        return scratch().write("lines.csv", text);
    }

    std::vector<vertex::Vertex> expectSix(const std::filesystem::path& file) {
        constexpr std::array kZ{-20.0, -20.1, 5.0, 5.15, 30.0, -20.2};
        EXPECT_EQ(vertices(file).status, 0);
        std::vector<vertex::Vertex> found = db::readVertices(scratch() / "found.csv");
        EXPECT_EQ(found.size(), kZ.size());
        for (std::size_t i = 0; i < std::min(found.size(), kZ.size()); ++i) {
            EXPECT_NEAR(found[i].z, kZ.at(i), 0.02);
            EXPECT_EQ(found[i].lines, 20);
        }
        return found;
    }

    static std::string plain(int event) { return std::to_string(event); }
};

TEST_F(LineTables, AnEventOrATimeKeepsCollisionsApart) {
    for (const char* name : {"event_column", "time_column", "measured_times"}) {
        SCOPED_TRACE(name);
        expectSix(inSource(fmt::format("tests/samples/events/lines_with_{}.csv", name)));
    }
}

TEST_F(LineTables, EachLineGetsTheVertexOfItsOwnEvent) {
    const std::filesystem::path sample = inSource("tests/samples/events/lines_with_event_column.csv");
    std::vector<std::string> rows = linesOf(sample);
    std::shuffle(rows.begin() + 1, rows.end(), std::mt19937(1));
    ASSERT_EQ(vertices(scratch().write("lines.csv", fmt::format("{}\n", fmt::join(rows, "\n")))).status, 0);
    db::TableEvents events;
    ASSERT_EQ(db::readVertices(scratch() / "found.csv", &events).size(), 6);
    const std::vector<std::string> assigned = linesOf(scratch() / "found.lines.csv");
    ASSERT_EQ(assigned.size(), rows.size());
    for (std::size_t row = 1; row < rows.size(); ++row) {
        const auto vertex = std::ranges::find(events.names, rows[row].substr(0, rows[row].find(',')));
        EXPECT_EQ(assigned[row], fmt::format("{},{}", row - 1, vertex - events.names.begin()));
    }
}

TEST_F(LineTables, TheirColumnsMayBeSpeltInManyWays) {
    for (const char* name :
         {"EvtID", "event_number", "Event #", "iev", "entry", "BCID", "Time", "timestamp", "t0", "trackTime"}) {
        SCOPED_TRACE(name);
        expectSix(relabelled(name, plain));
    }
}

TEST_F(LineTables, SeveralColumnsTogetherNameAnEvent) {
    expectSix(relabelled("run,event", [](int event) { return fmt::format("{},{}", event / 2, event % 2); }));
    EXPECT_THAT(linesOf(scratch() / "found.csv").back(), testing::EndsWith(",2:1"));
}

TEST_F(LineTables, ATimesUnitIsConvertedToNanoseconds) {
    for (const auto& [name, ns] :
         {std::pair{"Time [µs]", 1e3}, {"t_ps", 1e-3}, {"time (seconds)", 1e9}, {"t/ms", 1e6}}) {
        EXPECT_DOUBLE_EQ(expectSix(relabelled(name, plain)).at(5).t, 5 * ns) << name;
    }
}

TEST_F(LineTables, MeasuredTimesWorkAtAnyResolution) {
    std::mt19937 bits(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (const auto& [sigma, step] :
         {std::pair{1e-3, 1e-9}, {0.03, 0.025}, {0.03, 0.005}, {1.0, 1e-9}, {1.0, 1.0}}) {
        SCOPED_TRACE(fmt::format("sigma {}, step {}", sigma, step));
        std::normal_distribution<double> noise(0, sigma);
        expectSix(relabelled("t", [&, step = step](int event) {
            return fmt::to_string(step * std::round(((50 * event) + noise(bits)) / step));
        }));
    }
}

TEST_F(LineTables, AColumnOfSigmasJoinsAllOfACollisionsLines) {
    std::mt19937 bits(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::normal_distribution<double> noise(0, 0.03);
    expectSix(
        relabelled("time,sigma_t [ps]", [&](int event) { return fmt::format("{},30", event + noise(bits)); }));
}

TEST_F(LineTables, AColumnThatMayDivideEventsIsNotPassedOver) {
    for (const char* name : {"Ereignis", "time [ticks]"}) {
        const Outcome outcome = vertices(relabelled(name, plain));
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(errorOf(outcome), testing::HasSubstr(name));
    }
}

TEST_F(LineTables, RowNumbersAreNotTakenForEvents) {
    int row = 0;
    EXPECT_THAT(errorOf(vertices(relabelled("entry", [&](int /*event*/) { return plain(row++); }))),
                testing::HasSubstr("only counts the rows"));
}

TEST_F(LineTables, KnownVerticesMatchOnlyInTheirOwnEvent) {
    const auto truth = scratch().write("truth.csv", "event,x,y,z,n_tracks\n4,0,0,30,20\n4,0,0,5,20\n");
    const Outcome outcome = vertices(relabelled("event", plain), {"--truth", truth});
    EXPECT_EQ(outcome.json.at("findable"), 2);
    EXPECT_EQ(outcome.json.at("matched"), 1);
}

TEST_F(LineTables, ABeamFarFromTheLinesFails) {
    EXPECT_EQ(vertices(relabelled("event", plain), {"--beam=30,0"}).status, 1);
}

}  // namespace
}  // namespace beambench::test
