#pragma once

// What the mouse does to the definitions of histograms.

#include <QPolygonF>
#include <QStringList>

#include "bench/histograms/definition.hpp"

namespace beambench::gui {

/// The section with bins that are half or twice as wide as those of the histogram that it has given.
[[nodiscard]] bench::HistogramSettings rebinned(bench::HistogramSettings section, const bench::Histogram& shown,
                                                bool finer);

/// The condition that an entry of this histogram in two dimensions lies within those corners.
[[nodiscard]] std::string gateOf(const bench::HistogramSettings& drawnOn, const QPolygonF& corners);
/// The corners of a gate that was drawn on this histogram, and that any of the others has. Empty if there is none.
[[nodiscard]] QPolygonF cornersOn(const bench::HistogramSettings& drawnOn, const bench::HistogramSections& all);

/// The sections that a gate changes, and the names of those whose entries are of a kind that it cannot judge.
struct Gating {
    bench::HistogramSections gated;
    QStringList leftOut;
};
/// Gives the gate to all but the section `drawnOn`. If none of them can take it, one is added that shows that
/// section's x.
[[nodiscard]] Gating gateOthers(const bench::HistogramSections& all,
                                const bench::HistogramSections::value_type& drawnOn, const QPolygonF& corners);

/// A name for a new histogram of these expressions that none of `taken` has.
[[nodiscard]] std::string freshNameFor(const QString& expressions, const QStringList& taken);

}  // namespace beambench::gui
