#include "gui/run_text.hpp"

#include <cmath>

#include "gui/widgets.hpp"

namespace beambench::gui {

QString subjectOf(const bench::RunStatus& run) {
    if (run.files.empty()) {
        return text(std::filesystem::path(run.header.origin).filename().string());
    }
    return QString("run %1").arg(run.header.run);
}

QString shownCrateOf(const bench::RunStatus& run) {
    return run.crates.empty() ? subjectOf(run) : subjectOf(run) + QString(", crate %1").arg(run.shownCrate);
}

db::ChannelDescription channelOf(const bench::RunStatus& run, std::uint32_t channel) {
    const auto crate = std::ranges::find(run.header.crates, run.shownCrate, &db::CrateEntry::number);
    const auto& channels = crate != run.header.crates.end() ? crate->channels : run.header.channels;
    return channel < channels.size() ? channels[channel]
                                     : db::describeChannels(1, run.header.scale, run.header.sampleNs).front();
}

QString unitOf(const bench::RunStatus& run, std::uint32_t channel) {
    return text(channelOf(run, channel).scaleWithin(run.header.scale).unitName());
}

QString channelNameOf(const bench::RunStatus& run, std::uint32_t channel) {
    const std::string label = channelOf(run, channel).label;
    return QString::number(channel) + (label.empty() ? QString() : " (" + text(label) + ")");
}

std::string channelKeyOf(const bench::RunStatus& run, std::uint32_t channel) {
    return (run.crates.size() > 1 ? std::to_string(run.shownCrate) + ':' : "") + std::to_string(channel);
}

bool hasFills(const bench::RunStatus& run) {
    const db::SettingList::value_type frontPanel("trigger.source", R"("front_panel")");
    return (run.header.map.empty() || run.header.map.front().slot != 0) &&
           std::ranges::count(run.header.settings, frontPanel) == 0;
}

QString eventsWordOf(const bench::RunStatus& run) {
    return hasFills(run) ? "fills" : "events";
}

double recentRateOf(const char* counter, std::uint64_t total, const bench::RunStatus& run,
                    const bench::RunHistory* history) {
    auto growth = static_cast<double>(total);
    double seconds = run.seconds;
    if (history != nullptr && !history->seconds.empty()) {
        const std::size_t last = history->seconds.size() - 1;
        growth += history->growth(counter, last) - history->at(counter, last);
        seconds += history->growth("seconds", last) - history->at("seconds", last);
    }
    const double rate = growth / seconds;
    return std::isfinite(rate) ? rate : 0;
}

QString clockTextOf(double seconds) {
    const auto whole = std::lround(seconds);
    return QString::asprintf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

QDateTime benchTimeOf(const bench::Snapshot& now) {
    return QDateTime::currentDateTimeUtc().addMSecs(now.clockAheadMs);
}

double sampleUsOf(const bench::Snapshot& now) {
    return now.live ? now.live->sampleNs / 1000 : 0;
}

}  // namespace beambench::gui
