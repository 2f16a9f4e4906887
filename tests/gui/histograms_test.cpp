// Histograms of the user's own, in the window.

#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class OwnHistograms : public Window {
protected:
    void define(const char* name, const char* x) {
        part<QLineEdit>("histogram_name").setText(name);
        part<QLineEdit>("histogram_cut").clear();
        type("histogram_x", x);
    }

    bool isListed(const char* name) {
        return !part<QListWidget>("histogram_names").findItems(name, Qt::MatchExactly).isEmpty();
    }
};

TEST_F(OwnHistograms, AMistakeIsShownWhileItIsTyped) {
    open(request(1));
    look("Histograms");
    QTest::keyClicks(&part<QLineEdit>("histogram_x"), "hieght(0)");
    EXPECT_THAT(label("histogram_message"), HasSubstr("the nearest is height"));
}

TEST_F(OwnHistograms, ANameIsCompleted) {
    open(request(1));
    look("Histograms");
    auto& field = part<QLineEdit>("histogram_x");
    field.setFocus();
    QTest::keyClicks(&field, "2 * total_c");
    QAbstractItemView* list = field.findChild<QCompleter*>()->popup();
    QTest::keyClick(list, Qt::Key_Down);
    QTest::keyClick(list, Qt::Key_Return);
    EXPECT_EQ(field.text(), "2 * total_charge");
    EXPECT_EQ(label("histogram_message"), "");
}

TEST_F(OwnHistograms, OneThatTheRunRefusesDoesNotSpoilTheNextRun) {
    replayInWindow(writeFourEvents());
    define("far", "height(7)");
    ASSERT_TRUE(shows("histogram_message", "there is no channel 7"));
    EXPECT_TRUE(waitFor([&] { return !isListed("far"); }));
}

TEST_F(OwnHistograms, ASavedSetUpGivesTheSameCountsHeadless) {
    const std::string file = writeFourEvents();
    replayInWindow(file);
    define("sum", "height(0) + height(1)");
    ASSERT_TRUE(shows("histogram_summary", "entries 3\nmean 833.333"));
    window().saveSetUp((scratch() / "own.toml").c_str());
    const nlohmann::json run =
        succeeded(call({"process", file, "--settings", scratch() / "own.toml", "--out", scratch() / "runs"}));
    const auto& all = run.at("histograms");
    const auto sum = std::ranges::find_if(all, [](const nlohmann::json& own) { return own.at("name") == "sum"; });
    ASSERT_NE(sum, all.end());
    EXPECT_EQ(sum->at("counts"), nlohmann::json(snapshot().histograms->defined.at(0).counts));
}

TEST_F(OwnHistograms, CanBeRebinnedClearedAndRemoved) {
    replayInWindow(writeLines({500}, 400));
    const int bins = plotted("histogram").size();
    click("coarser");
    ASSERT_TRUE(waitFor([&] { return plotted("histogram").size() == (bins + 1) / 2; }));
    EXPECT_THAT(label("histogram_summary"), HasSubstr("entries 400"));
    click("log_scale");
    EXPECT_TRUE(plot("histogram").isLogarithmic());
    click("clear_histograms");
    EXPECT_TRUE(shows("histogram_summary", "entries 0\nIt holds the events from number 400 on."));
    click("remove_histogram");
    EXPECT_TRUE(waitFor([&] { return !isListed("my_height_0"); }));
}

TEST_F(OwnHistograms, AnEarlierRunIsOverlaidWithTheSameArea) {
    process(writeLines({520}, 100, "earlier.npy"));
    replayInWindow(writeLines({500}, 400));
    auto& overlay = part<QComboBox>("overlay");
    ASSERT_TRUE(waitFor([&] { return overlay.findText("run 1") > 0; }));
    overlay.setCurrentText("run 1");
    ASSERT_TRUE(waitFor([&] { return !plotted("histogram", 2).isEmpty(); }));
    const auto moment = [&](int line, int power) {
        const QCPGraphDataContainer& bins = plotted("histogram", line);
        double sum = 0;
        std::for_each(bins.constBegin(), bins.constEnd(),
                      [&](auto bin) { sum += bin.value * std::pow(bin.key, power); });
        return sum * (bins.at(1)->key - bins.at(0)->key);
    };
    EXPECT_NEAR(moment(2, 0), moment(0, 0), 1e-6);
    EXPECT_NEAR(moment(2, 1) / moment(2, 0), 520, 5);
}

TEST_F(OwnHistograms, TwoClickedLinesGiveAnEnergyScale) {
    replayInWindow(writeLines({511 / 0.8, 661.7 / 0.8, 1274.5 / 0.8}, 3000));
    click("calibrate");
    look("Histograms");
    for (const double kev : {511.0, 1274.5}) {
        QTest::mouseClick(&plot("histogram"), Qt::LeftButton, {}, pixelOf("histogram", kev / 0.8, 5));
    }
    part<QLineEdit>("line_1_energy").setText("511");
    type("line_2_energy", "1.2745 MeV");
    ASSERT_TRUE(waitFor([&] { return plot("histogram").xAxis->label() == "energy_kev (keV)"; }))
        << label("histogram_message");
    EXPECT_NEAR(histogram({"1", "--x", "energy_kev", "--cut", "abs(energy_kev - 660) < 60"}).at("mean"), 661.7,
                1.5);
}

TEST_F(OwnHistograms, AnOpenRunHasItsOwnAndTheWindows) {
    const std::string run = process(writeFourEvents(), {"histogram.stored.x=peaks"}).at("file");
    open(plainRequest({"histogram.first.x=height(0)", "histogram.wrong.x=height(9)"}));
    look("Histograms");
    window().openFile(run.c_str());
    ASSERT_TRUE(shows("histogram_summary", "entries 4\nmean 650"));
    EXPECT_TRUE(isListed("stored") && isListed("charge_1"));
    EXPECT_THAT(label("histogram_message"), HasSubstr("there is no channel 9"));
    type("histogram_cut", "height(1) > 200");
    EXPECT_TRUE(shows("histogram_summary", "entries 2\nmean 400"));
}

TEST_F(OwnHistograms, AnAttachedWindowAddsOneToTheServersRun) {
    attach(request(5));
    runToEnd();
    look("Histograms");
    define("count", "peaks");
    ASSERT_TRUE(shows("histogram_summary", "entries 5\n"));
    EXPECT_EQ(snapshot().histograms->defined.at(0).name, "count");
}

}  // namespace
}  // namespace beambench::test
