#include "gui/histograms/earlier_run.hpp"

#include <utility>

namespace beambench::gui {

EarlierRun::EarlierRun(Session& session, Message* message)
    : listing_(session, "earlier_runs", message, {columnOf<std::int64_t>("run"), columnOf<std::string>("file")}),
      counting_(session, "overlay", message) {
    explained(this, "Draw the same histogram of an earlier run behind this one, scaled to the same entries")
        ->setObjectName("overlay");
    addItem("no overlay");
}

void EarlierRun::list(const bench::Table& runs) {
    constexpr int kMostRuns = 200;
    int place = 1;
    for (const bench::Table::Row& row : runs.rows) {
        const QString name = "run " + textAt(runs, row, "run");
        const QString file = textAt(runs, row, "file");
        if (file.isEmpty() || place > kMostRuns) {
            continue;
        }
        if (findText(name) < 0) {
            insertItem(place, name, file);
        }
        ++place;
    }
}

bool EarlierRun::follow(const bench::Snapshot& now, bench::HistogramSettings section) {
    constexpr int kListMs = 5000;
    if (const bench::Reply* reply = listing_.take(now)) {
        list(reply->table);
    }
    if (listing_.isDue(kListMs) && !now.isStale) {
        listing_.ask(bench::ListRuns{});
    }
    section.fit = bench::HistogramSettings::Fit::None;
    section.fitRange.clear();
    const std::pair wanted(section.x.empty() || !section.y.empty() ? QString() : currentData().toString(),
                           section);
    if (std::exchange(asked_, wanted) != wanted) {
        if (counting_.isWaiting()) {
            counting_.cancel();
        }
        if (!wanted.first.isEmpty()) {
            counting_.ask(bench::CountHistograms{wanted.first.toStdString(),
                                                 bench::assignmentsFor("earlier", section), false});
        }
        return std::exchange(counted_, nullptr) != nullptr;
    }
    const bench::Reply* reply = wanted.first.isEmpty() ? nullptr : counting_.take(now);
    if (reply != nullptr) {
        counted_ = reply->histograms;
    }
    return reply != nullptr;
}

}  // namespace beambench::gui
