// Matrix elements on each backend, side by side, and the VCK190's tiles.

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

using bench::EngineStatus;

constexpr std::array kBackends{Backend::Cpu, Backend::Cuda, Backend::Aie};
constexpr const char* kWorkload = "me";
constexpr double kShownSeconds = 300;

/// Past the last for another workload's.
std::size_t placeOf(const EngineStatus& status) {
    return status.workload == kWorkload
               ? static_cast<std::size_t>(std::ranges::find(kBackends, status.backend) - kBackends.begin())
               : kBackends.size();
}

QString describe(const EngineStatus& status) {
    if (!status.error.empty() || status.items == 0) {
        return !status.error.empty() ? text(status.error) : (status.running ? "starting" : "stopped");
    }
    const QString energy = status.joulesPerItem
                               ? QString("%1 µJ an event").arg(*status.joulesPerItem * 1e6, 0, 'g', 3)
                               : "no energy counter";
    return QString("%1, %2\n%3: %4 a second, %5\nworst error %6")
               .arg(text(status.device), text(status.task), status.modelled ? "MODELLED" : "measured",
                    QString::number(status.itemsPerS, 'g', 3), energy,
                    QString::number(status.worstError, 'g', 2)) +
           (status.invalid > 0 ? QString(", %1 without a result").arg(status.invalid) : QString());
}

class MatrixElementsView final : public View {
public:
    explicit MatrixElementsView(Session& session) : session_(session), tileMap_(tiles_->addMap("% of the time")) {
        auto* grid = new QGridLayout(this);
        auto* engines = new QHBoxLayout;
        for (std::size_t i = 0; i < kBackends.size(); ++i) {
            const QString name = text(backendName(kBackends[i]));
            buttons_[i] = named<QPushButton>("me_" + name, name);
            buttons_[i]->setCheckable(true);
            buttons_[i]->setToolTip("Start or stop it, with the settings me and aie");
            connect(buttons_[i], &QPushButton::clicked, this,
                    [this, i](bool on) { switchEngine(kBackends[i], on); });
            labels_[i] = plain(named<QLabel>("me_" + name + "_status", "stopped"));
            labels_[i]->setWordWrap(true);
            engines->addWidget(buttons_[i]);
            engines->addWidget(labels_[i], 1);
            rates_->addLine(i, name);
            errors_->addLine(i, name)->setLineStyle(QCPGraph::lsStepCenter);
        }
        rates_->setLogarithmic(true);
        rates_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignVCenter | Qt::AlignLeft);
        errors_->startAtZero();
        tileMap_->setDataRange({0, 100});
        tileMap_->data()->setSize(50, 8);
        tileMap_->data()->setRange({0, 49}, {0, 7});
        tileMap_->data()->fill(NAN);
        share_->addItems({"Busy", "Starved: waiting for input", "Blocked: waiting for room"});
        connect(share_, &QComboBox::currentIndexChanged, this, [this] { drawTiles(); });
        grid->addLayout(engines, 0, 0, 1, 2);
        grid->addWidget(rates_, 1, 0);
        grid->addWidget(errors_, 1, 1);
        grid->addWidget(share_, 2, 0, Qt::AlignLeft);
        grid->addWidget(tiles_, 3, 0, 1, 2);
        grid->setRowStretch(1, 1);
        grid->setRowStretch(3, 1);
        clock_.start();
        drawTiles();
    }

    void demonstrate() override {
        for (const Backend backend : kBackends) {
            switchEngine(backend, true);
        }
    }

    void record(const bench::Snapshot& now) override {
        const double seconds = static_cast<double>(clock_.elapsed()) / 1000;
        for (const EngineStatus& status : now.engines) {
            const std::size_t i = placeOf(status);
            if (i < kBackends.size() && std::exchange(items_[i], status.items) != status.items &&
                status.items > 0) {
                history_[i].add({seconds, status.itemsPerS});
                history_[i].removeBefore(seconds - kShownSeconds);
                fresh_[i] = true;
            }
        }
    }

    void draw(const bench::Snapshot& now) override {
        for (const EngineStatus& status : now.engines) {
            if (const std::size_t i = placeOf(status); i < kBackends.size()) {
                buttons_[i]->setChecked(status.running);
                labels_[i]->setText(describe(status));
                if (std::exchange(fresh_[i], false)) {
                    drawEngine(static_cast<int>(i), status);
                }
            }
        }
    }

private:
    void switchEngine(Backend backend, bool on) {
        const bench::StartRun& request = session_.request;
        session_.bench.send(
            on ? bench::Command(bench::StartEngine{kWorkload, backend, request.settingsFile, request.assignments})
               : bench::StopEngine{kWorkload, backend});
    }

    void drawEngine(int line, const EngineStatus& status) {
        QCPGraph* rate = rates_->graph(line);
        rate->setName(text(backendName(status.backend)) + (status.modelled ? ", modelled" : ""));
        rate->setPen(QPen(rate->pen().color(), 0, status.modelled ? Qt::DashLine : Qt::SolidLine));
        rate->data()->set(history_.at(static_cast<std::size_t>(line)));
        Plot::Points bins;
        for (const std::uint64_t count : status.errors) {
            bins.append({EngineStatus::kFirstDecade +
                             ((static_cast<double>(bins.size()) + 0.5) * EngineStatus::kDecadesInBin),
                         static_cast<double>(count)});
        }
        errors_->graph(line)->data()->set(bins, true);
        rates_->refresh();
        errors_->refresh();
        if (!status.tiles.empty()) {
            loads_ = status.tiles;
            drawTiles();
        }
    }

    void drawTiles() {
        for (const bench::TileLoad& tile : loads_) {
            const double share = std::array{tile.busy, tile.starved, tile.blocked}.at(
                static_cast<std::size_t>(share_->currentIndex()));
            tileMap_->data()->setCell(static_cast<int>(tile.column), static_cast<int>(tile.row), 100 * share);
        }
        tiles_->setWholeRange({-0.5, 49.5});
        tiles_->refresh();
    }

    Session& session_;
    std::array<QPushButton*, kBackends.size()> buttons_{};
    std::array<QLabel*, kBackends.size()> labels_{};
    std::array<std::uint64_t, kBackends.size()> items_{};
    std::array<QCPGraphDataContainer, kBackends.size()> history_;
    std::array<bool, kBackends.size()> fresh_{};
    Plot* rates_ = new Plot("me_rates", "Rates", "time since the window opened (s)", "events a second");
    Plot* errors_ =
        new Plot("me_errors", "A sample against the reference", "log₁₀ of the relative error", "events");
    Plot* tiles_ = new Plot("tiles", "The VCK190's tiles, modelled", "column", "row");
    QComboBox* share_ = named<QComboBox>("tile_share");
    QCPColorMap* tileMap_;
    std::vector<bench::TileLoad> loads_;
    QElapsedTimer clock_;
};

const bool registered = registerView<MatrixElementsView>(50, "Matrix elements");

}  // namespace
}  // namespace beambench::gui
