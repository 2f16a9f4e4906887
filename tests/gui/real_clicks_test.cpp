// The window on an X server, with a pointer that another program moves and clicks.

#include <QProcess>
#include <QStandardPaths>

#include "support/window_fixture.hpp"

namespace beambench::test {
namespace {

/// An X server of the test's own, if this machine has the programs for it.
class VirtualScreen {
public:
    VirtualScreen() {
        if (QStandardPaths::findExecutable("Xvfb").isEmpty() ||
            QStandardPaths::findExecutable("xdotool").isEmpty()) {
            return;
        }
        server_.start("Xvfb", {"-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"});
        while (!server_.canReadLine() && server_.waitForReadyRead(120000)) {
        }
        hasScreen_ = server_.canReadLine();
        qputenv("DISPLAY", ':' + server_.readLine().trimmed());
    }
    VirtualScreen(const VirtualScreen&) = delete;
    VirtualScreen& operator=(const VirtualScreen&) = delete;
    ~VirtualScreen() {
        server_.terminate();
        server_.waitForFinished();
    }

    [[nodiscard]] bool hasScreen() const { return hasScreen_; }

private:
    QProcess server_;
    bool hasScreen_ = false;
};

class RealClicks : private VirtualScreen, public Window {
protected:
    RealClicks() : Window(hasScreen() ? "xcb" : "offscreen") {}

    void SetUp() override {
        if (!hasScreen()) {
            GTEST_SKIP() << "real clicks need the programs Xvfb and xdotool";
        }
    }

    void begin(const std::vector<std::string>& settings = {}) {
        openFresh(plainRequest(settings), bench());
        window().setGeometry(0, 0, 1366, 768);
        ASSERT_TRUE(QTest::qWaitForWindowExposed(&window(), 120000));
    }

    void press(const QWidget& widget, const QPoint& place, int button = 1) {
        movePointer(widget, place);
        pointer({"click", QString::number(button)});
        ++clicks_;
    }

    void press(const char* name) {
        ASSERT_TRUE(waitFor([&] {
            const auto* widget = window().findChild<QWidget*>(name);
            return widget != nullptr && widget->isEnabled() && !widget->visibleRegion().isEmpty();
        })) << name;
        press(part<QWidget>(name), part<QWidget>(name).rect().center());
    }

    void drag(const char* name, const QPoint& from, const QPoint& to) {
        movePointer(plot(name), from);
        pointer({"mousedown", "1"});
        movePointer(plot(name), to);
        pointer({"mouseup", "1"});
        ++clicks_;
    }

    void goTo(gui::Workspace workspace) {
        const auto& tabs = part<QTabBar>("workspaces");
        press(tabs, tabs.tabRect(static_cast<int>(workspace)).center());
        ASSERT_TRUE(waitFor([&] { return tabs.currentIndex() == static_cast<int>(workspace); }));
    }

    void pressItem(const QAbstractItemView& view, const QString& words) {
        QModelIndexList found;
        ASSERT_TRUE(waitFor([&] {
            found = view.model()->match(view.model()->index(0, 0, view.rootIndex()), Qt::DisplayRole, words, 1,
                                        Qt::MatchExactly);
            return view.isVisible() && !found.isEmpty();
        })) << words.toStdString();
        press(*view.viewport(), view.visualRect(found.front()).center());
    }

    void pressInMenu(const QString& words) {
        ASSERT_TRUE(waitFor([] { return QApplication::activePopupWidget() != nullptr; }));
        const auto& menu = dynamic_cast<QMenu&>(*QApplication::activePopupWidget());
        const QList<QAction*> actions = menu.actions();
        const auto found =
            std::ranges::find_if(actions, [&](const QAction* own) { return own->text().startsWith(words); });
        ASSERT_NE(found, actions.end());
        press(menu, menu.actionGeometry(*found).center());
    }

    /// The number that follows these words beside the histogram, or NaN.
    double shown(const QString& words) {
        const QRegularExpressionMatch match =
            QRegularExpression(words + " ([-0-9.]+)").match(part<QLabel>("histogram_summary").text());
        return match.hasMatch() ? match.captured(1).toDouble() : double{NAN};
    }

    /// Takes some hundred events from the emulated DRS4, and leaves their spectrum in view.
    void takeDrs4Spectrum() {
        begin();
        press("source_drs4");
        ASSERT_TRUE(waitFor([&] { return !plotted("waveforms").isEmpty(); }));
        goTo(gui::Workspace::TakeData);
        ASSERT_TRUE(waitFor([&] { return shown("entries") > 400; }));
        press("stop");
        ASSERT_TRUE(waitFor([&] {
            const bench::Snapshot now = snapshot();
            return now.state == bench::State::Idle && now.run &&
                   shown("entries") == static_cast<double>(now.run->fills.written);
        }));
    }

    /// Fits the peak between two heights, and expects the command line to give what is on the screen.
    double fitPeak(double from, double to) {
        const int y = plot("histogram").axisRect()->center().y();
        drag("histogram", {pixelOf("histogram", from, 0).x(), y}, {pixelOf("histogram", to, 0).x(), y});
        EXPECT_TRUE(shows("histogram_summary", "chi2/ndf"));
        EXPECT_LE(clicks_, 10);
        const nlohmann::json command = histogramByCommand();
        const nlohmann::json& fit = command.at("fit");
        EXPECT_EQ(shown("entries"), command.at("entries"));
        EXPECT_NEAR(shown(":\nmean"), fit.at("mean"), fit.at("mean_err").get<double>() / 10);
        EXPECT_NEAR(shown("sigma"), fit.at("sigma"), fit.at("sigma_err").get<double>() / 10);
        EXPECT_NEAR(shown("chi2/ndf"), fit.at("chi2"), 0.06);
        return fit.at("mean");
    }

private:
    static void movePointer(const QWidget& widget, const QPoint& place) {
        QTest::qWait(50);  // for the layout to settle
        const QPoint onScreen = widget.mapToGlobal(place);
        pointer({"mousemove", QString::number(onScreen.x()), QString::number(onScreen.y())});
    }

    static void pointer(const QStringList& arguments) {
        EXPECT_EQ(QProcess::execute("xdotool", arguments), 0);
        QGuiApplication::sync();
        QTest::qWait(50);
    }

    int clicks_ = 0;
};

TEST_F(RealClicks, TenLeadFromARecordingOfASipmToAFittedPeak) {
    const std::filesystem::path file = outsideData("waveforms/toward_sipm_single_wave0.dat");
    SKIP_WITHOUT(file);
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(file.parent_path());
    begin();
    press("open_file");
    ASSERT_TRUE(waitFor([&] { return window().findChild<QFileDialog*>() != nullptr; }));
    std::filesystem::current_path(before);
    const auto& dialog = *window().findChild<QFileDialog*>();
    pressItem(
        *dialog.findChild<QAbstractItemView*>(dialog.viewMode() == QFileDialog::List ? "listView" : "treeView"),
        file.filename().c_str());
    const QPushButton& open = *dialog.findChild<QDialogButtonBox*>()->button(QDialogButtonBox::Open);
    press(open, open.rect().center());
    ASSERT_TRUE(waitFor([&] { return !plotted("waveforms").isEmpty(); }));
    press("file_replay");
    ASSERT_TRUE(waitFor([&] { return label("state") == "idle" && shown("entries") == 350; }));
    EXPECT_NEAR(fitPeak(82, 128), 102, 4) << "the peak of single photoelectrons";
}

TEST_F(RealClicks, TenLeadFromTheEmulatedDrs4ToAFittedPeak) {
    takeDrs4Spectrum();
    EXPECT_NEAR(fitPeak(156, 180), 168, 2) << "mV";
}

TEST_F(RealClicks, ACutOnAMapGatesTheOtherHistograms) {
    takeDrs4Spectrum();
    const double all = shown("entries");
    press("add_histogram");
    pressInMenu("height(0)");
    ASSERT_TRUE(waitFor([&] { return part<QLineEdit>("histogram_x").text() == "height(0)"; }));
    press("add_histogram");
    pressInMenu("height(1) against");
    ASSERT_TRUE(waitFor([&] { return plot("histogram_map").isVisible(); }));
    QTest::qWait(200);
    for (const QPointF corner : {QPointF(160, 3), {175, 3}, {168, 6.5}, {160, 3}}) {
        press(plot("histogram_map"), pixelOf("histogram_map", corner.x(), corner.y()));
    }
    ASSERT_TRUE(shows("histogram_message", "gates my_height_0."));
    pressItem(part<QListWidget>("histogram_names"), "my_height_0");
    ASSERT_TRUE(waitFor([&] { return plot("histogram").isVisible() && shown("entries") < all; }));
    EXPECT_GT(shown("entries"), all / 5);
    const nlohmann::json command = histogramByCommand();
    EXPECT_EQ(shown("entries"), command.at("entries"));
    EXPECT_NEAR(shown("mean"), command.at("mean"), 0.001);
    press("remove_gates");
    EXPECT_TRUE(waitFor([&] { return shown("entries") == all; }));
}

TEST_F(RealClicks, AShortScanGivesWhatItsFileGivesHeadless) {
    const std::vector<std::string> settings = quickRamps({"digitizer.kind=drs4", "beam.seed=3"});
    begin(settings);
    goTo(gui::Workspace::Scan);
    ASSERT_TRUE(waitFor([&] { return part<QComboBox>("scan_procedure").count() > 1; }));
    press("scan_procedure");
    QTest::qWait(QApplication::doubleClickInterval());  // a list ignores a click that comes sooner
    pressItem(*part<QComboBox>("scan_procedure").view(), "your own scan");
    press("scan_values");
    type("scan_values", "-1:0:0.5");
    press("scan_start_procedure");
    ASSERT_TRUE(shows("scan_procedure_message", "my_scan_1: pass"));
    ASSERT_EQ(plotted("scan_plot").size(), 3);
    EXPECT_TRUE(snapshot().live) << "the points' runs are shown as they go";

    const nlohmann::json again = succeeded(
        call(with({"procedure", scratch() / "runs/my_scan_1.toml", "--out", scratch() / "again"}, settings)));
    for (int point = 0; point < 3; ++point) {
        const std::string run = std::to_string(2 + point);
        EXPECT_NEAR(plotted("scan_plot").at(point)->value, histogram({run, "--x", "height(0)"}).at("mean"), 1e-6);
        EXPECT_NEAR(plotted("scan_plot").at(point)->value,
                    histogram({again.at("runs").at(static_cast<std::size_t>(point)).dump(), "--x", "height(0)"})
                        .at("mean"),
                    3);
    }
}

TEST_F(RealClicks, APlotGoesIntoTheLogbook) {
    takeDrs4Spectrum();
    press(plot("histogram"), plot("histogram").rect().center(), 3);
    pressInMenu("Put into the logbook");
    ASSERT_TRUE(shows("notice", "entry 1 of the logbook"));
    const nlohmann::json entry = succeeded(call({"log", "list", "--kind", "note"})).at("entries").at(0);
    EXPECT_EQ(entry.at("pictures"), 1);
    EXPECT_EQ(entry.at("run"), 1);
    EXPECT_THAT(entry.at("text").get<std::string>(), testing::EndsWith(label("histogram_summary")));

    look("Logbook");
    EXPECT_TRUE(waitFor([&] { return part<QTextEdit>("log_entry").toHtml().contains("<img"); }));
}

TEST_F(RealClicks, DraggedLinesReachTheNextRun) {
    begin();
    press("source_drs4");
    ASSERT_TRUE(waitFor([&] { return !plotted("pulse").isEmpty() && label("state") == "running"; }));
    part<QAction>("freeze").setChecked(true);
    QTest::qWait(200);
    drag("waveforms", pixelOf("waveforms", 20, 30), pixelOf("waveforms", 20, 100));
    const double tailNs = 10 * snapshot().live->sampleNs;
    const int y = plot("pulse").axisRect()->center().y();
    drag("pulse", {pixelOf("pulse", tailNs, 0).x(), y}, {pixelOf("pulse", 3 * tailNs, 0).x(), y});
    press("apply");
    ASSERT_TRUE(shows("counts", "run 2"));
    const bench::Settings taken = gui::settingsFrom(snapshot().run.value_or(bench::RunStatus()).header.settings);
    EXPECT_NEAR(taken.digitizer.triggerMv, 100, 3);
    EXPECT_NEAR(static_cast<double>(taken.sections.named<bench::ChannelSettings>().at("0").peaks.shortSamples), 30,
                1);
}

}  // namespace
}  // namespace beambench::test
