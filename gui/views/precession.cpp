// The wiggle plot of the run so far, with its fit and residuals.

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

class PrecessionView final : public View {
public:
    explicit PrecessionView(Session& /*session*/) {
        wiggle_->addLine(0, "positrons")->setLineStyle(QCPGraph::lsStepCenter);
        wiggle_->addLine(1, "five-parameter fit");
        wiggle_->startAtZero();
        QCPGraph* pulls = residuals_->addLine(2);
        pulls->setLineStyle(QCPGraph::lsNone);
        pulls->setScatterStyle({QCPScatterStyle::ssPlus, 3});
        auto* column = new QVBoxLayout(this);
        column->addWidget(wiggle_, 3);
        column->addWidget(residuals_, 2);
    }

    [[nodiscard]] bool showsFiles() const override { return true; }
    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasFills; }

    void draw(const bench::Snapshot& now) override {
        if (std::exchange(shown_, now.wiggle) == now.wiggle) {
            return;
        }
        if (!now.run || !now.wiggle) {
            wiggle_->clear();
            residuals_->clear();
            return;
        }
        Plot::Points counts;
        Plot::Points curve;
        Plot::Points pulls;
        for (const precession::Bin& bin : shown_->bins) {
            counts.append({bin.us, bin.counts});
        }
        const char* caveat = shown_->lacksSagCorrection ? ", not corrected for the sag of the gains" : "";
        wiggle_->setTitle(counts.isEmpty()
                              ? QString("No T-method")
                              : QString("T-method, from %1 positrons").arg(shown_->positrons) + caveat);
        residuals_->setTitle((counts.isEmpty() ? "No fit: " : "No fit yet: ") + text(shown_->whyNoFit).left(110));
        double end = counts.isEmpty() ? 1 : counts.back().key;
        if (const std::optional<precession::Fit>& fit = shown_->fit) {
            double lastFull = 0;
            for (const precession::Residual& bin : fit->residuals) {
                curve.append({bin.us, bin.expected});
                pulls.append({bin.us, (bin.counts - bin.expected) / std::sqrt(bin.variance)});
                lastFull = bin.expected > 0.5 ? bin.us : lastFull;
            }
            end = std::max(lastFull, end / 8);
            pulls.removeIf([&](const QCPGraphData& point) { return point.key > end; });
            residuals_->setTitle(QString("R = %1 ± %2 ppm, lifetime %3 ± %4 µs, χ² %5 / %6")
                                     .arg(fit->rPpm.value, 0, 'f', 0)
                                     .arg(fit->rPpm.error, 0, 'f', 0)
                                     .arg(fit->lifetimeUs.value, 0, 'f', 1)
                                     .arg(fit->lifetimeUs.error, 0, 'f', 1)
                                     .arg(fit->chi2, 0, 'f', 0)
                                     .arg(fit->ndf));
        }
        wiggle_->graph(0)->data()->set(counts, true);
        wiggle_->graph(1)->data()->set(curve, true);
        residuals_->graph(0)->data()->set(pulls, true);
        for (Plot* plot : {wiggle_, residuals_}) {
            plot->setSubject(shownCrateOf(*now.run));
            plot->setWholeRange({0, end});
            plot->refresh();
        }
    }

private:
    Plot* wiggle_ = new Plot("wiggle", "T-method (needs a run with fitted pulses)", "time from the injection (µs)",
                             "positrons above the cut, per bin");
    Plot* residuals_ =
        new Plot("residuals", "Residuals", "time from the injection (µs)", "residual (standard errors)");
    std::shared_ptr<const bench::LiveWiggle> shown_;
};

const bool precessionIsRegistered = registerView<PrecessionView>(Workspace::TakeData, 20, "Precession");

}  // namespace
}  // namespace beambench::gui
