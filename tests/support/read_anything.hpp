#pragma once

#include "db/export/tables.hpp"
#include "db/inspect.hpp"
#include "db/waveforms/fill_reader.hpp"

namespace beambench::test {

/// Reads a file as `inspect`, `process` and `export` do, and keeps nothing. Throws InputError.
inline void readAnything(const std::filesystem::path& file) {
    const db::FileFormat format = db::inspect(file).format;
    if (db::holdsPlainWaveforms(format)) {
        db::FillReader reader({.source = {file}});
        std::vector<std::int16_t> fill(reader.fillSamples());
        while (reader.next(fill)) {
        }
        if (reader.seek(1)) {
            reader.next(fill);
        }
    } else if (format == db::FileFormat::Midas) {
        db::RunReader run(file);
        db::forEachPlace(run, {}, [](const db::Place& place) {
            for (const db::TableForm& table : db::exportTables()) {
                table.write(place, [](std::initializer_list<db::Cell> /*row*/) {});
            }
            for (const db::StoredTable& table : place.banks.tables()) {
                db::writeRows(place, table, [](std::span<const db::Cell> /*row*/) {});
            }
            std::ignore = place.banks.result(2);
            std::ignore = place.banks.onlyChannel();
        });
    }
}

}  // namespace beambench::test
