#include "bench/workloads/amplitude/csv_speed.hpp"

#include <charconv>
#include <fstream>
#include <sstream>

#include "bench/support/timing.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "db/events/event_file.hpp"

namespace beambench::bench {

CsvSpeed measureCsvReading(const amplitude::Source& source, double seconds) {
    constexpr std::size_t kRows = 200'000;
    const db::TemporaryFolder folder;
    const std::filesystem::path path = folder.path() / "points.csv";
    db::PointWriter writer(path, db::Existing::Replace, source.process);
    writer.write(Sample(source, 0, kRows).points());
    writer.commit();
    const double reading = medianSeconds(seconds / 2, [&] {
        const std::unique_ptr<db::EventFile> file = db::openEvents(path);
        for (db::FileEvent event; file->next(event);) {
        }
    });

    std::ostringstream content;
    content << std::ifstream(path).rdbuf();
    const std::string_view rows = content.view().substr(content.view().find('\n') + 1);
    const double converting = medianSeconds(seconds / 2, [&] {
        double number = 0;
        for (const char* at = rows.begin(); at < rows.end();) {
            at = std::from_chars(at, rows.end(), number).ptr + 1;
        }
    });
    return {kRows / reading, kRows / converting};
}

}  // namespace beambench::bench
