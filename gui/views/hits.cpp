// A source without waveforms, such as a straw tracker: the hits in each channel, and their drift times or charges.

#include <utility>

#include "gui/histograms/histogram_plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

class HitsView final : public View {
public:
    explicit HitsView(Session& /*session*/) {
        auto* column = new QVBoxLayout(this);
        column->addWidget(occupancy_, 1);
        column->addWidget(spectrum_, 1);
    }

    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasHits; }

    void draw(const bench::Snapshot& now) override {
        if (std::exchange(shown_, now.histograms) == now.histograms) {
            return;
        }
        const QString subject = now.run ? subjectOf(*now.run) : QString();
        const std::uint32_t crate = now.run ? now.run->shownCrate : 0;
        occupancy_->display(find("occupancy", crate), subject);
        const bench::Histogram* drift = find("drift_ns", crate);
        spectrum_->display(drift != nullptr ? drift : find("charge", crate), subject);
    }

private:
    /// That spectrum of the shown crate if it has one, and otherwise the first of its kind. It may be null.
    [[nodiscard]] const bench::Histogram* find(const std::string& kind, std::uint32_t crate) const {
        if (!shown_) {
            return nullptr;
        }
        const auto& all = shown_->spectra;
        auto found = std::ranges::find(all, kind + '_' + std::to_string(crate), &bench::Histogram::name);
        if (found == all.end()) {
            found =
                std::ranges::find_if(all, [&](const bench::Histogram& own) { return own.name.starts_with(kind); });
        }
        return found != all.end() ? &*found : nullptr;
    }

    HistogramPlot* occupancy_ = new HistogramPlot("occupancy", "Hits in each channel");
    HistogramPlot* spectrum_ = new HistogramPlot("hit_spectrum", "Drift times or charges");
    std::shared_ptr<const bench::RunHistograms> shown_;
};

const bool hitsAreRegistered = registerView<HitsView>(Workspace::Look, 50, "Hits");

}  // namespace
}  // namespace beambench::gui
