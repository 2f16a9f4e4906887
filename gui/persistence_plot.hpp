#pragma once

#include "bench/api/status.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

/// All of the picked channel's islands on top of each other, as on an oscilloscope.
class PersistencePlot final : public Plot {
public:
    PersistencePlot();

    void display(const bench::RunStatus& run, const bench::LiveFill& fill);

private:
    QCPColorMap* cells_;
};

}  // namespace beambench::gui
