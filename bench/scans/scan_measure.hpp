#pragma once

// What a scan can measure in the run of each point, and what it concludes from all points. None of it touches a
// device, so a finished scan can be analysed again.

#include <set>
#include <span>
#include <string_view>

#include "bench/settings/settings.hpp"
#include "db/sqlite/procedure_log.hpp"

namespace beambench::bench {

/// Something that is measured. Its uncertainty, if it has one, is named NAME_error.
struct StepQuantity {
    std::string_view name;
    std::string_view unit;
};

/// The run of one point.
struct PointRun {
    std::filesystem::path file;
    const Settings& settings;  ///< the user's, with the step's on top
    const std::filesystem::path& database;
    const std::set<std::uint32_t>& places;  ///< the channels to measure, for a measurement of single channels
};

struct Conclusion {
    db::Quantities results;
    std::vector<db::Plot> plots;  ///< the first is the one to watch
    std::string failure;          ///< why the points give no results
};

struct ScanMeasure {
    std::string_view name;
    /// Fills in the point's observations. It is null if the point's conditions are all that is measured.
    void (*measure)(const PointRun&, db::ScanPoint&) = nullptr;
    /// Gets the values of each point so far, as valuesOf() gives them. It may be null.
    Conclusion (*conclude)(std::span<const db::Quantities>) = nullptr;
    std::vector<StepQuantity> quantities;  ///< of each point. The first is plotted, unless the step says otherwise
    std::vector<StepQuantity> results;
    bool needsRun = true;
    bool isPerChannel = false;  ///< it measures each channel, and the whole detector's values are their means
    db::Plot curves{};          ///< the labels of its curves, if it has any
};

[[nodiscard]] std::span<const ScanMeasure> scanMeasures();
/// What the instruments and the run's counters give at every point.
[[nodiscard]] std::span<const StepQuantity> conditionsOfPoints();

/// A point's numbers: the swept settings by their keys, its conditions, and what was measured.
[[nodiscard]] db::Quantities valuesOf(const db::ScanPoint& point);
/// NaN if there is no such quantity.
[[nodiscard]] double valueIn(const db::Quantities& values, const std::string& name);
/// The points that have both quantities, with the errors of y.
[[nodiscard]] db::Series seriesOf(std::span<const db::Quantities> points, const std::string& x,
                                  const std::string& y);
/// Sets the whole detector's values to the means over the channels that have them.
void averageChannels(db::ScanPoint& point);

[[nodiscard]] ScanMeasure energyMeasure();
[[nodiscard]] ScanMeasure positionMeasure();
[[nodiscard]] ScanMeasure timeDifferenceMeasure();
[[nodiscard]] ScanMeasure darkCountMeasure();
[[nodiscard]] ScanMeasure currentMeasure();

}  // namespace beambench::bench
