// The vertex finder on generated collisions: the vertices of one readout frame, its accuracy and its speed.

#include "gui/engine_panel.hpp"

namespace beambench::gui {
namespace {

using bench::VertexDisplay;

constexpr std::array kBackends{Backend::Cpu, Backend::Cuda};

QString percent(std::uint64_t part, std::uint64_t whole) {
    return QString::number(
        100 * static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1)), 'f', 2);
}

class VerticesView final : public View {
public:
    explicit VerticesView(Session& session)
        : engines_(session, "vertex", {kBackends.begin(), kBackends.end()}, "line") {
        score_->setWordWrap(true);
        lines_->setPen(QPen(QColor(128, 128, 128, 140), 0));
        lines_->removeFromLegend();
        addMarks(2, "true", QCPScatterStyle::ssCircle, 14);
        addMarks(1, "found", QCPScatterStyle::ssDisc, 7);
        event_->setWholeRange({-200, 200});
        for (std::size_t i = 0; i < kBackends.size(); ++i) {
            residuals_->addLine(i, text(backendName(kBackends.at(i))))->setLineStyle(QCPGraph::lsStepCenter);
        }
        residuals_->setWholeRange({-kHalfRangeUm, kHalfRangeUm});
        residuals_->startAtZero();
        auto* grid = new QGridLayout(this);
        grid->addLayout(engines_.switches(), 0, 0, 1, 2);
        grid->addWidget(event_, 1, 0, 1, 2);
        grid->addWidget(score_, 2, 0, 1, 2);
        grid->addWidget(residuals_, 3, 0);
        grid->addWidget(engines_.rates(), 3, 1);
        grid->setRowStretch(1, 1);
        grid->setRowStretch(3, 1);
    }

    void demonstrate() override { engines_.startAll(); }
    void record(const bench::Snapshot& now) override { engines_.record(now); }

    void draw(const bench::Snapshot& now) override {
        for (const bench::EngineStatus* status : engines_.draw(now)) {
            if (!status->vertices) {
                continue;
            }
            const VertexDisplay& display = *status->vertices;
            const auto lane = static_cast<int>(std::ranges::find(kBackends, status->backend) - kBackends.begin());
            residuals_->graph(lane)->data()->set(
                binCentres(display.residuals, -kHalfRangeUm, VertexDisplay::kUmInBin), true);
            residuals_->refresh();
            // Two engines are at different frames, so the display stays with one for as long as that runs.
            if (!isRunning(now, shown_)) {
                shown_ = status->backend;
            }
            if (shown_ == status->backend) {
                drawEvent(display);
            }
        }
    }

private:
    static constexpr double kHalfRangeUm = VertexDisplay::kUmInBin * VertexDisplay::kBins / 2;

    static bool isRunning(const bench::Snapshot& now, Backend backend) {
        return std::ranges::any_of(now.engines, [&](const bench::EngineStatus& status) {
            return status.workload == "vertex" && status.backend == backend && status.running;
        });
    }

    void addMarks(std::size_t colour, const QString& name, QCPScatterStyle::ScatterShape shape, double size) {
        QCPGraph* marks = event_->addLine(colour, name);
        marks->setLineStyle(QCPGraph::lsNone);
        marks->setScatterStyle({shape, size});
    }

    void drawEvent(const VertexDisplay& display) {
        QVector<QCPCurveData> strokes;
        for (const auto& [from, to] : display.lines) {
            const auto order = static_cast<double>(strokes.size());
            strokes.append({{order, from.z, from.x}, {order + 1, to.z, to.x}, {order + 2, to.z, qQNaN()}});
        }
        lines_->data()->set(strokes, true);
        for (const auto& [graph, vertices] : {std::pair{0, &display.truth}, {1, &display.vertices}}) {
            Plot::Points points;
            for (const VertexDisplay::Point& vertex : *vertices) {
                points.append({vertex.z, vertex.x});
            }
            event_->graph(graph)->data()->set(points);
        }
        event_->refresh();
        score_->setText(
            QString("On %1: found %2 % of %3 collisions with 20 lines or more. Of %4 vertices, %5 % are fakes")
                .arg(text(backendName(shown_)), percent(display.matched, display.findable),
                     QString::number(display.findable), QString::number(display.found),
                     percent(display.fakes, display.found)));
    }

    EnginePanel engines_;
    QLabel* score_ =
        plain(named<QLabel>("vertex_score", "Start an engine to find the vertices of generated collisions"));
    Plot* event_ = new Plot("event_display", "The readout frame with the most collisions, and some of its lines",
                            "z (mm)", "x (mm)");
    QCPCurve* lines_ = new QCPCurve(event_->xAxis, event_->yAxis);
    Plot* residuals_ = new Plot("vertex_residuals", "Residuals", "found z − true z (µm)", "vertices");
    Backend shown_ = Backend::Auto;
};

const bool verticesIsRegistered = registerWorkloadView<VerticesView>(56, "Vertices", "vertex");

}  // namespace
}  // namespace beambench::gui
