// The live engines of every workload that has no view of its own, with a tab for each.

#include <list>
#include <utility>

#include "gui/engine_panel.hpp"

namespace beambench::gui {
namespace {

class OtherWorkloadsView final : public View {
public:
    explicit OtherWorkloadsView(Session& session) : session_(session) {
        auto* page = new QVBoxLayout(this);
        page->addWidget(new QLabel(
            "Workloads that are added to beambench appear here, unless they have a view of their own."));
        page->addWidget(tabs_, 1);
    }

    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasOtherWorkloads; }
    void demonstrate() override { std::ranges::for_each(panels_, &EnginePanel::startAll); }

    /// A bench in another process names its workloads only once it has answered.
    void record(const bench::Snapshot& now) override {
        for (const bench::WorkloadInfo& workload : now.workloads) {
            if (!workloadsWithViews().contains(workload.name) && shown_.insert(workload.name).second) {
                addTab(workload);
            }
        }
        for (EnginePanel& panel : panels_) {
            panel.record(now);
        }
    }

    void draw(const bench::Snapshot& now) override {
        for (EnginePanel& panel : panels_) {
            panel.draw(now);
        }
    }

private:
    void addTab(const bench::WorkloadInfo& workload) {
        EnginePanel& panel = panels_.emplace_back(session_, workload.name, workload.backends, text(workload.item));
        auto* tab = new QWidget;
        auto* grid = new QGridLayout(tab);
        grid->addWidget(plain(named<QLabel>(text(workload.name + "_summary"), text(workload.summary))), 0, 0, 1,
                        2);
        grid->addLayout(panel.switches(), 1, 0, 1, 2);
        grid->addWidget(panel.rates(), 2, 0);
        grid->addWidget(panel.errors(), 2, 1);
        grid->setRowStretch(2, 1);
        tabs_->addTab(tab, text(workload.name));
    }

    Session& session_;
    QTabWidget* tabs_ = named<QTabWidget>("other_workloads");
    std::list<EnginePanel> panels_;  ///< their buttons point to them, so they must not move
    std::set<std::string> shown_;
};

const bool otherWorkloadsIsRegistered =
    registerView<OtherWorkloadsView>(Workspace::Engines, 1000, "Other workloads");

}  // namespace
}  // namespace beambench::gui
