// One plot, outside the window.

#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

class LonePlot : public testing::Test {
protected:
    LonePlot() {
        plot_.addLine(0, "counts")->setData({1, 2, 3}, {5, 7, 6});
        plot_.resize(400, 300);
        plot_.show();
        plot_.refresh();
    }

    gui::Plot& plot() { return plot_; }

private:
    TestApplication application_;
    gui::Plot plot_{"plot", "A title", "time", "entries"};
};

TEST_F(LonePlot, AReferenceOutlastsTheData) {
    plot().keepReference();
    plot().clear();
    ASSERT_EQ(plot().graphCount(), 2);
    EXPECT_EQ(plot().graph(1)->dataCount(), 3);
    plot().dropReference();
    EXPECT_EQ(plot().graphCount(), 1);
}

TEST_F(LonePlot, IsExportedInTheFormatThatTheNameSays) {
    const Scratch scratch;
    for (const auto& [name, start] :
         {std::pair{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.svg", "<?xml"}, {"a.csv", R"("line","time")"}}) {
        ASSERT_TRUE(plot().exportTo((scratch / name).c_str()));
        EXPECT_THAT(contentOf(scratch / name), testing::StartsWith(start));
    }
    EXPECT_EQ(linesOf(scratch / "a.csv").size(), 1 + 3);
}

TEST_F(LonePlot, AUsersTextStaysTextInCsv) {
    const Scratch scratch;
    plot().xAxis->setLabel(R"x(=height("a"))x");
    ASSERT_TRUE(plot().exportTo((scratch / "a.csv").c_str()));
    EXPECT_EQ(linesOf(scratch / "a.csv").at(0), R"x("line","'=height(""a"")","entries")x");
}

TEST_F(LonePlot, TheKeysZoomAndAutoscale) {
    const double whole = plot().xAxis->range().size();
    QTest::keyClick(&plot(), Qt::Key_Plus);
    plot().refresh();
    EXPECT_LT(plot().xAxis->range().size(), whole);
    QTest::keyClick(&plot(), Qt::Key_Home);
    EXPECT_EQ(plot().xAxis->range().size(), whole);
}

TEST_F(LonePlot, ThePositionGoesWhenTheMouseLeaves) {
    const auto& readout = dynamic_cast<QCPItemText&>(*plot().item(1));
    QMouseEvent move(QEvent::MouseMove, plot().axisRect()->center(), QPointF(), Qt::NoButton, Qt::NoButton,
                     Qt::NoModifier);
    QApplication::sendEvent(&plot(), &move);
    ASSERT_NE(readout.text(), "");
    QEvent leave(QEvent::Leave);
    QApplication::sendEvent(&plot(), &leave);
    EXPECT_EQ(readout.text(), "");
}

}  // namespace
}  // namespace beambench::test
