#include "gui/latest_readings.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::gui {
namespace {

qint64 secondsSince(const db::Reading& reading, const QDateTime& now) {
    return QDateTime::fromString(QString::fromStdString(reading.time), Qt::ISODateWithMs).secsTo(now);
}

}  // namespace

// A reading from the future was dated by a clock that has been set back since.
bool isPresent(const db::Reading& reading, const QDateTime& now) {
    constexpr qint64 kPresentSeconds = 10;
    return !reading.time.empty() && std::abs(secondsSince(reading, now)) <= kPresentSeconds;
}

QString ageOf(const db::Reading& reading, const QDateTime& now) {
    const qint64 seconds = std::max<qint64>(secondsSince(reading, now), 0);
    if (seconds < 120) {
        return QString("%1 s ago").arg(seconds);
    }
    return seconds < 7200 ? QString("%1 min ago").arg(seconds / 60) : QString("%1 h ago").arg(seconds / 3600);
}

void LatestReadings::keepIfNewer(const db::Reading& reading, const QDateTime& now) {
    db::Reading& kept = reading.emulated ? latest_[reading.name].emulated : latest_[reading.name].real;
    if (reading.time > kept.time ||
        (reading.time != kept.time && isPresent(reading, now) && !isPresent(kept, now))) {
        kept = reading;
    }
}

db::Reading LatestReadings::of(const std::string& name, const QDateTime& now) const {
    const auto found = latest_.find(name);
    if (found == latest_.end()) {
        return {};
    }
    const auto& [real, emulated] = found->second;
    return isPresent(real, now) || real.time > emulated.time ? real : emulated;
}

std::vector<db::Reading> LatestReadings::all(const QDateTime& now) const {
    std::vector<db::Reading> readings;
    std::ranges::transform(latest_, std::back_inserter(readings),
                           [&](const auto& own) { return of(own.first, now); });
    return readings;
}

}  // namespace beambench::gui
