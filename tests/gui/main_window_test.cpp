// The window as a whole: freezing, the themes and the screenshots.

#include "gui/inquiry.hpp"
#include "gui/screenshots.hpp"
#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

TEST_F(Window, EveryLabelIsReadableInBothThemes) {
    open(request(1));

    dynamic_cast<gui::Message&>(part<QLabel>("records_message")).warn("a warning");
    for (const bool dark : {true, false}) {
        part<QAction>("dark").setChecked(dark);
        dynamic_cast<gui::Message&>(part<QLabel>("records_message")).tell("a note");
        look("Records");
        for (const QLabel* each : window().findChildren<QLabel*>()) {
            // A style sheet sets both of its colours.
            if (!each->styleSheet().contains("background")) {
                EXPECT_EQ(each->palette().color(QPalette::WindowText).lightness() > 128, dark)
                    << each->text().toStdString();
            }
        }
        dynamic_cast<gui::Message&>(part<QLabel>("records_message")).warn("a warning");
    }
}

TEST_F(Window, SavesEveryViewAtBothSizes) {
    open(request(std::nullopt));
    gui::saveScreenshots(window(), bench(), scratch() / "shots", 1);
    for (const QString& title : window().viewTitles()) {
        const QString start = QString((scratch() / "shots/").c_str()) + title.toLower().replace(' ', '_');
        EXPECT_EQ(QImage(start + "_1366x768.png").size(), QSize(1366, 768));
        EXPECT_EQ(QImage(start + "_1920x1080.png").size(), QSize(1920, 1080));
    }
    EXPECT_EQ(window().viewTitles().size(), 26);
}

TEST_F(Window, PlotsFollowTheDarkTheme) {
    openCanned();
    part<QAction>("dark").setChecked(true);
    EXPECT_TRUE(waitFor([&] { return plot("qsum").xAxis->labelColor().lightness() > 200; }));
}

TEST_F(Window, FreezingHoldsThePlotsButNotTheStrip) {
    const auto showFill = [&](std::uint64_t number) {
        const bench::LiveFill fill{.sampleNs = 1, .qSum = {static_cast<std::int64_t>(number)}};
        canned().show({.run = bench::RunStatus{.header = {.samples = 4}, .fills = {.written = number}},
                       .live = std::make_shared<bench::LiveFill>(fill)});
    };
    showFill(1);
    openCanned();
    look("Calorimeter");
    part<QAction>("freeze").setChecked(true);
    showFill(2);
    ASSERT_TRUE(shows("counts", "2 fills written"));
    EXPECT_THAT(plottedQSum(), testing::ElementsAre(1));
    part<QAction>("freeze").setChecked(false);
    EXPECT_TRUE(waitFor([&] { return plottedQSum().at(0) == 2; }));
}

}  // namespace
}  // namespace beambench::test
