#pragma once

// The window without a display, on a real bench or on one that shows what a test gives it.

#include <gmock/gmock.h>

#include <QTest>

#include "bench/remote/bench_server.hpp"
#include "gui/main_window.hpp"
#include "gui/plot.hpp"
#include "gui/theme.hpp"
#include "support/ports.hpp"
#include "support/spectra_fixture.hpp"

namespace beambench::test {

/// Widgets can exist for as long as this does.
class TestApplication {
public:
    explicit TestApplication(const char* platform = "offscreen") {
        qputenv("QT_QPA_PLATFORM", platform);
        qputenv("XDG_CONFIG_HOME", (home_ / "config").c_str());  // file dialogs remember their state there
        application_ = std::make_unique<QApplication>(argc_, argv_.data());
        gui::installStyle();
    }

private:
    Scratch home_;
    std::string name_ = "test";
    int argc_ = 1;
    std::array<char*, 2> argv_{name_.data(), nullptr};
    std::unique_ptr<QApplication> application_;
};

/// Shows the snapshot that it is given, and answers every question with one table.
class CannedBench final : public bench::Bench {
public:
    void show(bench::Snapshot now) { now_ = std::move(now); }
    void answerWith(bench::Table table) { table_ = std::move(table); }

    bool send(const bench::Command& command) override {
        if (const auto* ask = std::get_if<bench::Ask>(&command)) {
            std::shared_ptr<const bench::Reply>& reply = replies_[ask->topic];
            reply = std::make_shared<const bench::Reply>(
                bench::Reply{.number = reply ? reply->number + 1 : 1, .table = table_});
        }
        return true;
    }

    [[nodiscard]] bench::Snapshot snapshot() const override {
        bench::Snapshot now = now_;
        now.replies = replies_;
        return now;
    }

private:
    bench::Snapshot now_;
    bench::Table table_;
    std::map<std::string, std::shared_ptr<const bench::Reply>> replies_;
};

class Window : public Spectra {
protected:
    explicit Window(const char* platform = "offscreen") : application_(platform) {}

    void open(const bench::RunRequest& start) { open(start, *bench_); }

    /// Opens the window on canned(), which runs nothing.
    void openCanned() { open(request(1), canned_); }
    CannedBench& canned() { return canned_; }

    /// Opens the window as a client of a bench that is served here, with its own settings.
    void attach(const bench::RunRequest& start) {
        serve();
        remote_ = bench::attachToBench(network_);
        ASSERT_TRUE(eventually([&] { return !remote_->snapshot().watchOnly; }));
        open(start, *remote_);
    }

    void serve(const std::vector<std::string>& settings = {}) {
        server_.reset();
        server_ = std::make_unique<bench::BenchServer>(*bench_, request(1, settings).setup, network_);
    }
    void stopServing() { server_.reset(); }

    void open(const bench::RunRequest& start, bench::Bench& bench) {
        openFresh(start, bench);
        window_->showView("Calorimeter");
    }

    /// Leaves the window as a user first sees it.
    void openFresh(const bench::RunRequest& start, bench::Bench& bench) {
        window_ = std::make_unique<gui::MainWindow>(bench, start);
        window_->show();
    }

    /// A request without any setting but the places for its results.
    [[nodiscard]] bench::RunRequest plainRequest(const std::vector<std::string>& settings = {}) const {
        bench::RunRequest start = request(std::nullopt);
        start.setup.assignments = {"alarms.disk_gb=0", "alarms.disk_minutes=0"};
        start.setup.assignments.insert(start.setup.assignments.end(), settings.begin(), settings.end());
        return start;
    }

    /// Opens the window, and replays a recording in it. That leaves the histograms in view.
    void replayInWindow(const std::string& file, const std::vector<std::string>& settings = {}) {
        open(plainRequest(settings));
        window_->openFile(file.c_str());
        click("file_replay");
        ASSERT_TRUE(waitFor([&] { return label("state") == "idle" && !plotted("histogram").isEmpty(); }));
        look("Histograms");
    }

    /// The report of the command that the window gives for the histogram in view.
    nlohmann::json histogramByCommand() {
        click("copy_command");
        const std::string arguments = QGuiApplication::clipboard()->text().section(' ', 1).toStdString();
        const std::string shell =
            fmt::format("set -- \"$1\" {} --json --db '{}'", arguments, (scratch() / "bench.sqlite").string());
        return succeeded(finish(start({}, "out", shell)));
    }

    /// The pixel of a plot at which it has those coordinates.
    QPoint pixelOf(const char* name, double x, double y) {
        return QPointF(plot(name).xAxis->coordToPixel(x), plot(name).yAxis->coordToPixel(y)).toPoint();
    }

    template <class Widget>
    Widget& part(const char* name) {
        Widget* found = window_->findChild<Widget*>(name);
        if (found == nullptr) {
            throw std::logic_error(std::string("the window has no part named ") + name);
        }
        return *found;
    }
    std::string label(const char* name) { return part<QLabel>(name).text().toStdString(); }
    const QCPGraphDataContainer& plotted(const char* name, int line = 0) {
        return *plot(name).graph(line)->data();
    }
    gui::Plot& plot(const char* name) { return dynamic_cast<gui::Plot&>(part<QCustomPlot>(name)); }
    gui::MainWindow& window() { return *window_; }
    [[nodiscard]] bench::Bench& bench() { return *bench_; }
    void runToEnd() {
        click("start");
        ASSERT_TRUE(waitFor([&] { return label("state") == "idle"; }));
    }
    void type(const char* name, const char* text) {
        part<QLineEdit>(name).selectAll();
        QTest::keyClicks(&part<QLineEdit>(name), text);
        QTest::keyClick(&part<QLineEdit>(name), Qt::Key_Return);
    }
    /// Brings a view to the front, and waits until it has drawn what the bench has.
    void look(const char* title) {
        window_->showView(title);
        ASSERT_TRUE(waitFor([&] { return !part<QDockWidget>(title).widget()->visibleRegion().isEmpty(); }));
        QTest::qWait(100);
        QTest::qWait(100);
    }
    void click(const char* name) { QTest::mouseClick(&part<QPushButton>(name), Qt::LeftButton); }
    static bool waitFor(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 120000); }
    /// Empty while the table has no such cell.
    std::string cell(const char* table, int row, const char* column) {
        const auto& own = part<QTableWidget>(table);
        for (int c = 0; c < own.columnCount() && row < own.rowCount(); ++c) {
            if (own.horizontalHeaderItem(c)->text() == column) {
                return own.item(row, c)->text().toStdString();
            }
        }
        return {};
    }
    bool shows(const char* name, const char* words) {
        return waitFor([&] { return label(name).find(words) != std::string::npos; });
    }
    std::vector<std::int64_t> plottedQSum() {
        std::vector<std::int64_t> bins;
        for (auto point = plotted("qsum").constBegin(); point != plotted("qsum").constEnd(); ++point) {
            bins.push_back(std::llround(point->value));
        }
        return bins;
    }
    QCPColorMapData& persistence() {
        return *dynamic_cast<QCPColorMap&>(*plot("persistence").plottable(0)).data();
    }

    double samplesInPersistence() {
        double sum = 0;
        for (int column = 0; column < persistence().keySize(); ++column) {
            for (int row = 0; row < persistence().valueSize(); ++row) {
                sum += std::fmax(persistence().cell(column, row), 0);
            }
        }
        return sum;
    }

    [[nodiscard]] bench::Snapshot snapshot() const { return bench_->snapshot(); }

private:
    std::unique_ptr<bench::Bench> bench_ = bench::makeLocalBench(bench::LiveFills::On);
    bench::Settings::Network network_{.address = freeAddress()};
    std::unique_ptr<bench::BenchServer> server_;
    std::unique_ptr<bench::Bench> remote_;
    CannedBench canned_;
    TestApplication application_;
    std::unique_ptr<gui::MainWindow> window_;
};

}  // namespace beambench::test
