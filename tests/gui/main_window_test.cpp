#include "gui/main_window.hpp"

#include <gmock/gmock.h>

#include <QTest>

#include "gui/plot.hpp"
#include "support/runs.hpp"

namespace beambench::test {
namespace {

using testing::HasSubstr;

class Window : public RunTest {
protected:
    void open(const bench::StartRun& start) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application_ = std::make_unique<QApplication>(argc_, argv_.data());
        window_ = std::make_unique<gui::MainWindow>(*bench_, start);
        window_->show();
    }

    template <class Widget>
    Widget& part(const char* name) {
        return *window_->findChild<Widget*>(name);
    }
    std::string label(const char* name) { return part<QLabel>(name).text().toStdString(); }
    const QCPGraphDataContainer& plotted(const char* name) { return *part<QCustomPlot>(name).graph(0)->data(); }
    void click(const char* name) { QTest::mouseClick(&part<QPushButton>(name), Qt::LeftButton); }
    static bool waitFor(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 120000); }
    [[nodiscard]] bench::Snapshot snapshot() const { return bench_->snapshot(); }

private:
    std::string name_ = "test";
    int argc_ = 1;
    std::array<char*, 2> argv_{name_.data(), nullptr};
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
    std::unique_ptr<QApplication> application_;
    std::unique_ptr<gui::MainWindow> window_;
};

TEST_F(Window, StartsAndStopsARunAndPlotsWhatWasStored) {
    open(request(std::nullopt));
    EXPECT_FALSE(part<QPushButton>("stop").isEnabled());
    click("start");
    EXPECT_FALSE(part<QPushButton>("start").isEnabled());
    ASSERT_TRUE(waitFor([&] { return plotted("throughput").size() > 1 && !plotted("qsum").isEmpty(); }));
    EXPECT_EQ(label("state"), "running");
    EXPECT_THAT(label("source"), HasSubstr("emulator"));
    click("stop");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle"; }));
    EXPECT_EQ(label("problem"), "");

    const bench::Snapshot end = snapshot();
    const StoredFill fill = storedFills(end.run.value_or(bench::RunStatus{}).files.at(0)).at(end.live->fill);
    std::vector<std::int64_t> bins;
    for (auto point = plotted("qsum").constBegin(); point != plotted("qsum").constEnd(); ++point) {
        bins.push_back(std::llround(point->value));
    }
    EXPECT_EQ(bins, fill.qSum);
    EXPECT_DOUBLE_EQ(plotted("qsum").at(25)->key, 1);  // 25 bins of 40 ns
    EXPECT_EQ(plotted("islands").size(), fill.islands);
    EXPECT_GE(plotted("traces").size(), 25);
}

TEST_F(Window, ShowsWhyARunCannotStart) {
    open(request(1, {"calo.treshold=<b>5"}));
    click("start");
    ASSERT_TRUE(waitFor([&] { return label("state") == "failed"; }));
    EXPECT_THAT(label("problem"), HasSubstr("the nearest is calo.threshold"));
    EXPECT_TRUE(part<QLabel>("problem").isVisible());
    EXPECT_EQ(part<QLabel>("problem").textFormat(), Qt::PlainText);
    EXPECT_TRUE(part<QPushButton>("start").isEnabled());
}

TEST_F(Window, ShowsDamage) {
    open(request(4, {"emulator.faults=missing_board@1"}));
    click("start");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle"; }));
    EXPECT_THAT(label("counts"), HasSubstr("4 fills written, 0 lost, 1 damaged"));
    EXPECT_THAT(label("problem"), HasSubstr("missing_channels"));
}

}  // namespace
}  // namespace beambench::test
