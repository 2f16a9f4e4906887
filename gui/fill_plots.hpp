#pragma once

// The views of the latest fill.

#include "bench/bench.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

class FillPlot : public Plot {
public:
    using Plot::Plot;
    virtual void showFill(const bench::LiveFill& fill, double sampleNs) = 0;
};

/// A line for each island, at its time and as high as its peak.
class IslandsPlot final : public FillPlot {
public:
    IslandsPlot();
    void showFill(const bench::LiveFill& fill, double sampleNs) override;

private:
    void fitAxes() override;

    double lengthUs_ = 1;
};

/// The samples of the highest island.
class TracesPlot final : public FillPlot {
public:
    TracesPlot();
    void showFill(const bench::LiveFill& fill, double sampleNs) override;
};

class QSumPlot final : public FillPlot {
public:
    QSumPlot();
    void showFill(const bench::LiveFill& fill, double sampleNs) override;
};

}  // namespace beambench::gui
