#include "gui/engine_panel.hpp"

#include <utility>

namespace beambench::gui {
namespace {

using bench::EngineStatus;

constexpr double kShownSeconds = 300;

QString describe(const EngineStatus& status, const QString& item) {
    if (!status.error.empty() || status.items == 0) {
        return !status.error.empty() ? text(status.error) : (status.running ? "starting" : "stopped");
    }
    const QString energy = status.joulesPerItem
                               ? QString("%1 µJ for each %2").arg(*status.joulesPerItem * 1e6, 0, 'g', 3).arg(item)
                               : "no energy counter";
    return QString("%1, %2\n%3: %4 a second, %5")
               .arg(text(status.device), text(status.task), status.modelled ? "MODELLED" : "measured",
                    QString::number(status.itemsPerS, 'g', 3), energy) +
           (status.errors.empty() ? QString() : QString("\nworst error %1").arg(status.worstError, 0, 'g', 2)) +
           (status.invalid > 0 ? QString(", %1 without a result").arg(status.invalid) : QString());
}

}  // namespace

std::set<std::string>& workloadsWithViews() {
    static std::set<std::string> workloads;
    return workloads;
}

EnginePanel::EnginePanel(Session& session, std::string workload, const std::vector<Backend>& backends,
                         const QString& item)
    : session_(session),
      workload_(std::move(workload)),
      item_(item),
      rates_(
          new Plot(text(workload_ + "_rates"), "Rates", "time since the window opened (s)", item + "s a second")) {
    for (const Backend backend : backends) {
        const QString name = text(backendName(backend));
        const QString prefix = text(workload_) + "_" + name;
        const Lane lane{backend, named<QPushButton>(prefix, name),
                        plain(named<QLabel>(prefix + "_status", "stopped"))};
        lane.button->setCheckable(true);
        lane.button->setToolTip(
            "Start or stop the workload on this backend. It uses the settings of the next run");
        QObject::connect(lane.button, &QPushButton::clicked,
                         [this, backend](bool on) { switchEngine(backend, on); });
        lane.label->setWordWrap(true);
        switches_->addWidget(lane.button);
        switches_->addWidget(lane.label, 1);
        rates_->addLine(lanes_.size(), name);
        lanes_.push_back(lane);
    }
    rates_->setLogarithmic(true);
    rates_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignVCenter | Qt::AlignLeft);
    clock_.start();
}

Plot* EnginePanel::errors() {
    if (errors_ == nullptr) {
        errors_ = new Plot(text(workload_ + "_errors"), "Errors of some results, against the reference code",
                           "log₁₀ of the relative error", item_ + "s");
        for (std::size_t i = 0; i < lanes_.size(); ++i) {
            errors_->addLine(i, text(backendName(lanes_[i].backend)))->setLineStyle(QCPGraph::lsStepCenter);
        }
        errors_->startAtZero();
    }
    return errors_;
}

EnginePanel::Lane* EnginePanel::laneOf(const EngineStatus& status) {
    const auto lane = std::ranges::find(lanes_, status.backend, &Lane::backend);
    return status.workload == workload_ && lane != lanes_.end() ? &*lane : nullptr;
}

void EnginePanel::switchEngine(Backend backend, bool on) {
    const bench::RunRequest& request = session_.request;
    session_.send(on ? bench::Command(bench::StartEngine{workload_, backend, request.setup.settingsFile,
                                                         request.setup.assignments})
                     : bench::StopEngine{workload_, backend});
}

void EnginePanel::startAll() {
    for (const Lane& lane : lanes_) {
        switchEngine(lane.backend, true);
    }
}

void EnginePanel::record(const bench::Snapshot& now) {
    const double seconds = static_cast<double>(clock_.elapsed()) / 1000;
    for (const EngineStatus& status : now.engines) {
        Lane* lane = laneOf(status);
        if (lane != nullptr && std::exchange(lane->items, status.items) != status.items && status.items > 0) {
            lane->history.add({seconds, status.itemsPerS});
            lane->history.removeBefore(seconds - kShownSeconds);
            lane->fresh = true;
        }
    }
}

std::vector<const EngineStatus*> EnginePanel::draw(const bench::Snapshot& now) {
    std::vector<const EngineStatus*> news;
    for (const EngineStatus& status : now.engines) {
        if (Lane* lane = laneOf(status)) {
            lane->button->setChecked(status.running);
            lane->label->setText(describe(status, item_));
            if (std::exchange(lane->fresh, false)) {
                drawPlots(*lane, status);
                news.push_back(&status);
            }
        }
    }
    return news;
}

void EnginePanel::drawPlots(const Lane& lane, const EngineStatus& status) {
    const auto line = static_cast<int>(&lane - lanes_.data());
    QCPGraph* rate = rates_->graph(line);
    rate->setName(text(backendName(status.backend)) + (status.modelled ? ", modelled" : ""));
    rate->setPen(QPen(rate->pen().color(), 0, status.modelled ? Qt::DashLine : Qt::SolidLine));
    rate->data()->set(lane.history);
    rates_->refresh();
    if (errors_ != nullptr) {
        errors_->graph(line)->data()->set(
            binCentres(status.errors, EngineStatus::kFirstDecade, EngineStatus::kDecadesInBin), true);
        errors_->refresh();
    }
}

}  // namespace beambench::gui
