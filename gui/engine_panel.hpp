#pragma once

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {

/// One live workload on several backends, side by side: a switch and a status for each, their rates, and their
/// errors against the reference. A view lays out these parts. Their names begin with the workload's.
class EnginePanel {
public:
    /// `item` is what the workload counts, such as "event".
    EnginePanel(Session& session, const char* workload, const std::vector<Backend>& backends, const QString& item);

    [[nodiscard]] QLayout* switches() const { return switches_; }
    [[nodiscard]] Plot* rates() const { return rates_; }
    /// Made at the first call.
    [[nodiscard]] Plot* errors();

    void startAll();
    void record(const bench::Snapshot& now);
    /// Returns the engines that have news.
    std::vector<const bench::EngineStatus*> draw(const bench::Snapshot& now);

private:
    struct Lane {
        Backend backend;
        QPushButton* button;
        QLabel* label;
        std::uint64_t items = 0;
        QCPGraphDataContainer history;
        bool fresh = false;
    };

    /// Null for another workload's.
    [[nodiscard]] Lane* laneOf(const bench::EngineStatus& status);
    void switchEngine(Backend backend, bool on);
    void drawPlots(const Lane& lane, const bench::EngineStatus& status);

    Session& session_;
    std::string workload_;
    QString item_;
    std::vector<Lane> lanes_;
    QHBoxLayout* switches_ = new QHBoxLayout;
    Plot* rates_;
    Plot* errors_ = nullptr;
    QElapsedTimer clock_;
};

}  // namespace beambench::gui
