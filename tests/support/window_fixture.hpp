#pragma once

// The window without a display, on a real bench or on one that shows what a test gives it.

#include <gmock/gmock.h>

#include <QTest>

#include "bench/remote/bench_server.hpp"
#include "gui/main_window.hpp"
#include "gui/plot.hpp"
#include "support/ports.hpp"
#include "support/runs.hpp"

namespace beambench::test {

/// Widgets can exist for as long as this does.
class OffscreenApplication {
public:
    OffscreenApplication() {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application_ = std::make_unique<QApplication>(argc_, argv_.data());
    }

private:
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

class Window : public RunTest {
protected:
    void open(const bench::RunRequest& start) { open(start, *bench_); }

    /// Opens the window on canned(), which runs nothing.
    void openCanned() { open(request(1), canned_); }
    CannedBench& canned() { return canned_; }

    /// Opens the window as a client of a bench that is served here, with its own settings.
    void attach(const bench::RunRequest& start) {
        const bench::Settings::Network network{.address = freeAddress()};
        server_ = std::make_unique<bench::BenchServer>(*bench_, request(1).setup, network);
        remote_ = bench::attachToBench(network);
        ASSERT_TRUE(eventually([&] { return !remote_->snapshot().watchOnly; }));
        open(start, *remote_);
    }

    void open(const bench::RunRequest& start, bench::Bench& bench) {
        window_ = std::make_unique<gui::MainWindow>(bench, start);
        window_->show();
    }

    template <class Widget>
    Widget& part(const char* name) {
        return *window_->findChild<Widget*>(name);
    }
    std::string label(const char* name) { return part<QLabel>(name).text().toStdString(); }
    const QCPGraphDataContainer& plotted(const char* name, int line = 0) {
        return *plot(name).graph(line)->data();
    }
    gui::Plot& plot(const char* name) { return dynamic_cast<gui::Plot&>(part<QCustomPlot>(name)); }
    gui::MainWindow& window() { return *window_; }
    [[nodiscard]] const bench::Bench& bench() const { return *bench_; }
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
    std::unique_ptr<bench::BenchServer> server_;
    std::unique_ptr<bench::Bench> remote_;
    CannedBench canned_;
    OffscreenApplication application_;
    std::unique_ptr<gui::MainWindow> window_;
};

}  // namespace beambench::test
