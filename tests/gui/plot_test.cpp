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
    OffscreenApplication application_;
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
         {std::pair{"a.png", "\x89PNG"}, {"a.pdf", "%PDF"}, {"a.csv", R"("line","time")"}}) {
        ASSERT_TRUE(plot().exportTo((scratch / name).c_str()));
        EXPECT_THAT(contentOf(scratch / name), testing::StartsWith(start));
    }
    EXPECT_EQ(linesOf(scratch / "a.csv").size(), 1 + 3);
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
