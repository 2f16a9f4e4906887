#include "gui/workspaces.hpp"

#include <QApplication>
#include <QSettings>
#include <utility>

#include "gui/engine_panel.hpp"

namespace beambench::gui {
namespace {

constexpr int kLayoutVersion = 2;

struct WorkspaceName {
    const char* title;
    const char* tip;
};

constexpr std::array<WorkspaceName, 8> kWorkspaceNames{{
    {"Start", "Choose a device, an emulator, a file or a server"},
    {"Look", "See the waveforms as on an oscilloscope, and set thresholds and gates"},
    {"Take data", "Fill and fit histograms, and watch the run"},
    {"Commission", "Test the hardware channel by channel, and set its bias"},
    {"Scan", "Take a run at each of several settings, and plot the result"},
    {"Engines", "Compute matrix elements, neural networks and vertices"},
    {"Records", "Look up runs, calibrations, reports and the logbook"},
    {"Night shift", "See from across the room whether the data are good"},
}};

}  // namespace

Workspaces::Workspaces(Session& session) {
    for (const auto& [title, tip] : kWorkspaceNames) {
        const int place = tabs_->addTab(title);
        tabs_->setTabToolTip(place, QString("%1 (Ctrl+%2)").arg(tip).arg(place + 1));
        auto* page = new QMainWindow;
        page->setWindowFlags(Qt::Widget);
        page->setDockNestingEnabled(true);
        page->setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
        addWidget(page);
    }
    bold(tabs_)->setExpanding(false);
    tabs_->setDrawBase(false);
    tabs_->setUsesScrollButtons(false);
    connect(tabs_, &QTabBar::currentChanged, this, [this](int place) {
        setCurrentIndex(place);
        markFrontTab();
    });
    markFrontTab();

    std::map<Workspace, QDockWidget*> firstDocks;
    for (const auto& [place, kind] : allViews()) {
        const Panel& panel = panels_.emplace_back(
            Panel{place.first, named<QDockWidget>(kind.title, kind.title), kind.make(session)});
        QMainWindow& page = pageOf(panel.workspace);
        panel.view->layout()->setContentsMargins(2, 4, 2, 2);
        panel.dock->setWidget(panel.view);
        panel.dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetFloatable);
        page.addDockWidget(panel.view->standsBeside() ? Qt::RightDockWidgetArea : Qt::LeftDockWidgetArea,
                           panel.dock);
        QDockWidget* first = firstDocks.emplace(panel.workspace, panel.dock).first->second;
        if (first != panel.dock && !panel.view->standsBeside()) {
            page.tabifyDockWidget(first, panel.dock);
            first->raise();
        }
    }
    firstDocks.at(Workspace::Start)->setTitleBarWidget(new QWidget);
    for (int page = 0; page < count(); ++page) {
        firstLayouts_.push_back(pageOf(static_cast<Workspace>(page)).saveState());
    }
    showThoseThatApply();
}

void Workspaces::markFrontTab() {
    for (int place = 0; place < tabs_->count(); ++place) {
        tabs_->setTabTextColor(place, place == currentIndex() ? palette().color(QPalette::Link) : QColor());
    }
}

void Workspaces::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        markFrontTab();
    }
    QStackedWidget::changeEvent(event);
}

QMainWindow& Workspaces::pageOf(Workspace workspace) const {
    return dynamic_cast<QMainWindow&>(*widget(static_cast<int>(workspace)));
}

void Workspaces::showView(const QString& title) {
    Panel& panel = *std::ranges::find(panels_, title, [](const Panel& own) { return own.dock->objectName(); });
    panel.isWanted = true;
    if (!panel.dock->isFloating()) {
        bringToFront(panel.workspace);
    }
    panel.dock->show();
    pageOf(panel.workspace).layout()->activate();  // only then does a dock that was hidden have its tab
    panel.dock->raise();
}

Workspaces::Panel* Workspaces::panelInFront() {
    const QWidget* focus = QApplication::focusWidget();
    auto found = std::ranges::find_if(panels_, [&](const Panel& own) { return own.dock->isAncestorOf(focus); });
    if (found == panels_.end()) {
        found = std::ranges::find_if(panels_, [&](const Panel& own) {
            return own.workspace == front() && !own.view->visibleRegion().isEmpty();
        });
    }
    return found != panels_.end() ? &*found : nullptr;
}

void Workspaces::showNextView() {
    const Panel* present = panelInFront();
    for (std::size_t step = 1; present != nullptr && step < panels_.size(); ++step) {
        const Panel& next = panels_[(static_cast<std::size_t>(present - panels_.data()) + step) % panels_.size()];
        if (next.workspace == present->workspace && !next.dock->isHidden()) {
            next.dock->raise();
            next.view->setFocus();
            return;
        }
    }
}

void Workspaces::floatView() {
    if (const Panel* present = panelInFront(); present != nullptr && present->workspace != Workspace::Start) {
        present->dock->setFloating(!present->dock->isFloating());
    }
}

void Workspaces::suit(const Source& source) {
    if (std::exchange(source_, source) == source) {
        return;
    }
    for (Panel& panel : panels_) {
        panel.isWanted = panel.isWanted && !panel.view->visibleRegion().isEmpty();
    }
    showThoseThatApply();
}

void Workspaces::showThoseThatApply() {
    for (const Panel& panel : panels_) {
        panel.dock->setHidden(!panel.isWanted && !panel.view->appliesTo(source_));
    }
}

void Workspaces::greyOut(bool on) {
    if (std::exchange(isGrey_, on) == on) {
        return;
    }
    for (const Panel& panel : panels_) {
        if (panel.view->goesStale()) {
            fade(panel.view, on);
        }
    }
}

void Workspaces::saveLayout(QSettings& layout) const {
    for (int page = 0; page < count(); ++page) {
        layout.setValue("docks/" + tabs_->tabText(page),
                        pageOf(static_cast<Workspace>(page)).saveState(kLayoutVersion));
    }
}

void Workspaces::restoreLayout(const QSettings& layout) {
    for (int page = 0; page < count(); ++page) {
        pageOf(static_cast<Workspace>(page))
            .restoreState(layout.value("docks/" + tabs_->tabText(page)).toByteArray(), kLayoutVersion);
    }
    showThoseThatApply();
}

void Workspaces::resetLayout() {
    for (int page = 0; const QByteArray& first : firstLayouts_) {
        pageOf(static_cast<Workspace>(page++)).restoreState(first);
    }
    showThoseThatApply();
}

Source sourceOf(const bench::Snapshot& now, const bench::Settings& settings) {
    constexpr std::size_t kMostBenchtopChannels = 8;
    const auto lacksView = [](const bench::WorkloadInfo& own) { return !workloadsWithViews().contains(own.name); };
    Source source{.hasOtherWorkloads = std::ranges::any_of(now.workloads, lacksView),
                  .hasCrate = settings.digitizer.kind == bench::Settings::DigitizerChoice().kind};
    if (now.run) {
        const db::RunHeader& header = now.run->header;
        source.hasWaveforms = header.samples > 0 || header.map.empty();
        // An attached window gets the header's entry of only one crate.
        const auto namesTrackers = [](const auto& setting) {
            return setting.first == "tracker.crates" && setting.second != "[]";
        };
        source.hasHits = !source.hasWaveforms || std::ranges::any_of(header.settings, namesTrackers);
        source.isCalorimeter =
            header.map.empty() || header.map.front().slot != 0 || header.map.size() > kMostBenchtopChannels;
        source.hasFills = hasFills(*now.run) || (now.wiggle && !now.wiggle->bins.empty());
        source.hasSeveralCrates = !now.run->crates.empty();
    } else {
        source.hasHits = source.hasCrate && !settings.crate.tracker.crates.empty();
        source.hasWaveforms = !source.hasHits || settings.experiment.crates > settings.crate.tracker.crates.size();
        source.isCalorimeter = source.hasCrate;
        source.hasFills = source.hasCrate && settings.trigger.source == bench::Settings::Trigger().source;
        source.hasSeveralCrates = settings.usesEventBuilder();
    }
    source.isCalorimeter = source.isCalorimeter && source.hasWaveforms;
    source.hasFills = source.hasFills && source.hasWaveforms;
    return source;
}

}  // namespace beambench::gui
