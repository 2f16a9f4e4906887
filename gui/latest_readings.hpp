#pragma once

#include <QDateTime>
#include <map>

#include "db/sqlite/slow_log.hpp"

namespace beambench::gui {

/// Whether a reading is new enough to be shown as the present value.
[[nodiscard]] bool isPresent(const db::Reading& reading, const QDateTime& now);
/// Such as "3 s ago".
[[nodiscard]] QString ageOf(const db::Reading& reading, const QDateTime& now);

/// The newest reading of each quantity that the window has heard of.
class LatestReadings {
public:
    void keepIfNewer(const db::Reading& reading, const QDateTime& now);
    /// It has no time if there is none. An emulated bench may share the database, and never hides a real
    /// instrument.
    [[nodiscard]] db::Reading of(const std::string& name, const QDateTime& now) const;
    [[nodiscard]] std::vector<db::Reading> all(const QDateTime& now) const;

private:
    struct Both {
        db::Reading real;
        db::Reading emulated;
    };

    std::map<std::string, Both> latest_;
};

}  // namespace beambench::gui
