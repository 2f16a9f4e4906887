#pragma once

#include <set>

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {

/// The workloads that have a view of their own. The view "Other workloads" shows all the rest.
[[nodiscard]] std::set<std::string>& workloadsWithViews();

/// As registerView(), for the view of one workload.
template <class Own>
bool registerWorkloadView(int place, const char* title, const char* workload) {
    workloadsWithViews().insert(workload);
    return registerView<Own>(Workspace::Engines, place, title);
}

/// One workload's live engines on several backends: a switch and a status line for each, a plot of their rates,
/// and a plot of their errors against the reference. A view lays these widgets out. Their object names begin with
/// the workload's name.
class EnginePanel {
public:
    /// `item` is what the workload counts, such as "event".
    EnginePanel(Session& session, std::string workload, const std::vector<Backend>& backends, const QString& item);

    [[nodiscard]] QLayout* switches() const { return switches_; }
    [[nodiscard]] Plot* rates() const { return rates_; }
    /// This plot is made at the first call, since not every view shows it.
    [[nodiscard]] Plot* errors();

    void startAll();
    void record(const bench::Snapshot& now);
    /// Returns the engines that have done more work since the last call.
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

    /// Null for an engine of another workload.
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
