#include "bench/control/masks.hpp"

#include <fmt/format.h>

#include "bench/calibration/calibration.hpp"
#include "bench/readout/digitizer.hpp"
#include "db/sqlite/masks.hpp"

namespace beambench::bench {

void setMask(const std::string& sensor, bool emulated, bool masked, db::Database& database) {
    if (masked) {
        db::Masks(database).add(sensor, emulated, loginName());
    } else {
        db::Masks(database).remove(sensor, emulated);
    }
}

void setMasks(const Settings& crate, std::span<const std::uint32_t> channels, bool masked,
              db::Database& database) {
    const RecordShape shape = digitizerKindOf(crate.digitizer).shapeOf(crate);
    if (shape.isGuessed) {
        throw InputError(
            "only the digitizer knows which of its inputs the channels are: list them in digitizer.inputs");
    }
    const bool emulated = !crate.namesDigitizer() || inspectDigitizer(crate)->isEmulated();
    Detector detector{.map = shape.map};
    detector.detector = shape.detector;
    const std::vector<std::string> sensors = sensorsOf(crate.calib, crate.crate, detector);
    database.connection().transact([&] {
        for (const std::uint32_t c : channels) {
            if (c >= sensors.size()) {
                throw InputError(fmt::format("crate {} has no channel {}, only 0 to {}", crate.crate.number, c,
                                             sensors.size() - 1));
            }
            setMask(sensors[c], emulated, masked, database);
        }
    });
}

Table listMasks(db::Database& database) {
    Table table{{"sensor", "emulated", "since", "author"}};
    for (const db::Mask& mask : db::Masks(database).all()) {
        table.rows.push_back({mask.sensor, mask.emulated, mask.since, mask.author});
    }
    return table;
}

}  // namespace beambench::bench
