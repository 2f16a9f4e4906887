#include "bench/scans/scan_measure.hpp"

#include <array>
#include <cmath>

#include "bench/scans/step_histogram.hpp"
#include "bench/support/moments.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {

std::span<const ScanMeasure> scanMeasures() {
    static const std::vector<ScanMeasure> measures{
        {.name = "counts", .quantities = {{"rate", "Hz"}}},
        runHistogramMeasure(),
        energyMeasure(),
        positionMeasure(),
        timeDifferenceMeasure(),
        darkCountMeasure(),
        currentMeasure(),
    };
    return measures;
}

std::span<const StepQuantity> conditionsOfPoints() {
    static constexpr std::array<StepQuantity, 8> kAll{{{"events"},
                                                       {"seconds", "s"},
                                                       {"rate", "Hz"},
                                                       {"islands_per_event"},
                                                       {"peaks_per_event"},
                                                       {"bias_volts", "V"},
                                                       {"bias_microamps", "µA"},
                                                       {"celsius", "°C"}}};
    return kAll;
}

db::Quantities valuesOf(const db::ScanPoint& point) {
    db::Quantities values = point.whole.values;
    values.insert(point.conditions.begin(), point.conditions.end());
    for (const std::string& assignment : point.settings) {
        const std::size_t sign = assignment.find('=');
        values[assignment.substr(0, sign)] = wire::parseNumber<double>(assignment.substr(sign + 1)).value_or(NAN);
    }
    return values;
}

double valueIn(const db::Quantities& values, const std::string& name) {
    const auto found = values.find(name);
    return found != values.end() ? found->second : NAN;
}

db::Series seriesOf(std::span<const db::Quantities> points, const std::string& x, const std::string& y) {
    db::Series series;
    for (const db::Quantities& values : points) {
        if (const db::Point own{valueIn(values, x), valueIn(values, y)}; std::isfinite(own.x + own.y)) {
            const double error = valueIn(values, y + "_error");
            series.points.push_back(own);
            series.errors.push_back(std::isfinite(error) ? error : 0);
        }
    }
    return series;
}

// The error is that of a typical channel's value, so it comes from the channels' scatter.
void averageChannels(db::ScanPoint& point) {
    std::map<std::string, Moments> all;
    for (const auto& [place, seen] : point.channels) {
        for (const auto& [name, value] : seen.values) {
            if (Moments& own = all[name]; std::isfinite(value)) {
                own.add(value);
            }
        }
        point.whole.note = point.whole.note.empty() ? seen.note : point.whole.note;
    }
    for (const auto& [name, own] : all) {
        if (!name.ends_with("_error")) {
            const auto errors = all.find(name + "_error");
            point.whole.values[name] = own.mean();
            point.whole.values[name + "_error"] =
                own.count() == 1 && errors != all.end() ? errors->second.mean() : own.meanError();
        }
    }
}

}  // namespace beambench::bench
