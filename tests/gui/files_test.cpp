// Stepping through a file, and replaying it.

#include "support/recordings.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

/// A recording of one channel, with a pulse of one sample in each event.
std::filesystem::path recordPulses(const Scratch& scratch, const std::vector<int>& heights) {
    std::vector<std::int16_t> samples(200 * heights.size());
    for (std::size_t event = 0; event < heights.size(); ++event) {
        samples[(200 * event) + 150] = static_cast<std::int16_t>(heights[event]);
    }
    std::string header =
        fmt::format("{{'descr': '<i2', 'fortran_order': False, 'shape': ({}, 1, 200), }}", heights.size());
    header.resize(117, ' ');
    return scratch.write("pulses.npy",
                         std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' +
                             std::string(reinterpret_cast<const char*>(samples.data()), 2 * samples.size()));
}

TEST_F(Window, StepsThroughEveryKindOfFile) {
    const std::filesystem::path stored = take(request(4)).files.at(0);
    const auto fills = storedFills(stored);
    open(request(1));
    for (const std::filesystem::path& file : {stored, simulate("fills.npy", 4), simulate("fills.amc13", 4)}) {
        window().openFile(file.c_str());
        for (const auto& [button, fill] :
             {std::pair{"file_back", 0}, {"file_next", 1}, {"file_next", 2}, {"file_back", 1}}) {
            click(button);
            EXPECT_TRUE(waitFor([&, fill = fill] { return plottedQSum() == fills.at(fill).qSum; })) << file;
        }
        part<QSpinBox>("file_fill").setValue(50);
        ASSERT_TRUE(waitFor([&] { return part<QSpinBox>("file_fill").value() == 3; }));
        EXPECT_EQ(plottedQSum(), fills.at(3).qSum);
        EXPECT_EQ(plotted("islands").size(), fills.at(3).islands);
    }
    EXPECT_TRUE(shows("file_content", "4 events of"));
    EXPECT_FALSE(snapshot().run);
}

TEST_F(Window, ShowsARecordingOfFloatsInItsOwnUnits) {
    std::string table = "Time (ns),CH1 (V)\n";
    for (int ns = 0; const double volts : pulseOn(-0.5, 0.25, 150, 0)) {
        table += fmt::format("{},{}\n", ns += 4, volts);
    }
    open(request(1, {"calo.threshold=0.1"}));
    window().openFile(scratch().write("scope.csv", table).c_str());
    ASSERT_TRUE(waitFor([&] { return plotted("islands").size() == 1; }));
    EXPECT_DOUBLE_EQ(plotted("islands").at(0)->key, 142 * 0.004);
    EXPECT_DOUBLE_EQ(plotted("islands").at(0)->value, 0.25);
    EXPECT_DOUBLE_EQ(plotted("qsum").at(4)->value, 0.25);
    EXPECT_DOUBLE_EQ(plotted("trace", 1).at(0)->value, 0.1);
    EXPECT_TRUE(shows("file_content", "csv, 1 events of 1 x 200 samples"));
}

TEST_F(Window, AnOpenRunIsNotNamedOverAnotherRunsPlots) {
    const std::filesystem::path stored = take(request(2)).files.at(0);
    open(request(3, {"fit.start_us=1"}));
    runToEnd();
    for (const auto& [view, name] : {std::pair{"Precession", "wiggle"}, {"Pulses", "energies"}}) {
        look(view);
        ASSERT_FALSE(plotted(name).isEmpty());
        EXPECT_EQ(plot(name).subject(), "run 2");
    }
    window().openFile(stored.c_str());
    ASSERT_TRUE(shows("file_name", "show run00001"));
    for (const auto& [view, name] :
         {std::pair{"Precession", "wiggle"}, {"Pulses", "energies"}, {"Pulses", "true_islands"}}) {
        look(view);
        EXPECT_TRUE(plotted(name).isEmpty()) << name;
    }
    look("Waveforms");
    EXPECT_EQ(plot("persistence").subject(), stored.filename().c_str());
    look("Inference");
    EXPECT_EQ(plot("scores").subject(), "run 2");

    click("file_close");
    look("Precession");
    EXPECT_FALSE(plotted("wiggle").isEmpty());
}

TEST_F(Window, ARefusedFileLeavesThePlotsEmpty) {
    open(request(2));
    runToEnd();
    look("Waveforms");
    window().openFile(scratch().write("notes.txt", "nothing").c_str());
    ASSERT_TRUE(shows("file_name", "notes.txt cannot be shown"));
    EXPECT_THAT(label("file_message"), HasSubstr("notes.txt"));
    for (const auto& [view, name] : {std::pair{"Calorimeter", "qsum"},
                                     {"Calorimeter", "trace"},
                                     {"Pulses", "traces"},
                                     {"Waveforms", "waveforms"}}) {
        look(view);
        EXPECT_TRUE(plotted(name).isEmpty()) << name;
        EXPECT_EQ(plot(name).subject(), "");
    }
    EXPECT_EQ(samplesInPersistence(), 0);
}

TEST_F(Window, PersistenceHoldsEveryEventOfAReplayOverItsWholeRange) {
    std::vector<int> heights;
    for (int event = 0; event < 293; ++event) {
        heights.push_back(100 + (event * 50));
    }
    open(request(1));
    window().openFile(recordPulses(scratch(), heights).c_str());
    click("file_replay");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle" && label("source").starts_with("replay"); }));
    look("Waveforms");
    EXPECT_EQ(samplesInPersistence(), 293 * (8 + 1 + 16));
    EXPECT_NEAR(persistence().valueRange().upper, heights.back(), 0.01 * heights.back());
    EXPECT_EQ(persistence().data(0, 0), 293);
}

TEST_F(Window, PersistenceCountsAFillOnceHoweverOftenItIsShown) {
    open(request(1));
    window().openFile(recordPulses(scratch(), {100, 900}).c_str());
    look("Waveforms");
    for (const auto& [index, height] : {std::pair{0, 100}, {1, 900}, {0, 100}}) {
        part<QSpinBox>("file_fill").setValue(index);
        ASSERT_TRUE(waitFor([&, height = height] {
            return !plotted("waveforms").isEmpty() && plotted("waveforms").at(150)->value == height;
        }));
    }
    EXPECT_EQ(samplesInPersistence(), 2 * (8 + 1 + 16));
}

}  // namespace
}  // namespace beambench::test
