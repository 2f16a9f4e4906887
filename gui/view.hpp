#pragma once

// A view is one file in views/, which registers itself. The window gives each a dock.

#include <QDateTime>
#include <QWidget>
#include <functional>
#include <map>

#include "bench/api/bench.hpp"

namespace beambench::gui {

inline constexpr const char* kLoudStyle = "background: #B3261E; color: white; padding: 4px";
inline constexpr const char* kNoticeStyle = "background: #F0E442; color: black; padding: 4px";

/// What the views of a window share.
struct Session {
    bench::Bench& bench;
    bench::RunRequest request;  ///< for the next run; its assignments hold the changes to the settings
    std::uint32_t channel = 0;
    std::function<void(const QString& file)> openFile;
    std::string refusal;  ///< why an attached bench did not allow the last command

    /// Sends a command. If it is refused, the status strip says why.
    bool send(const bench::Command& command) {
        const bool accepted = bench.send(command);
        refusal = accepted ? "" : bench.snapshot().refusal;
        return accepted;
    }
};

class View : public QWidget {
public:
    /// Called for every snapshot, whether the view is visible or not.
    virtual void record(const bench::Snapshot& /*now*/) {}
    /// Called while the view is visible and the window is not frozen.
    virtual void draw(const bench::Snapshot& now) = 0;
    /// Whether it draws an open file in place of the run.
    [[nodiscard]] virtual bool showsFiles() const { return false; }
    /// For --screenshot, before its run: called until it returns true.
    virtual bool prepare(const bench::Snapshot& /*now*/) { return true; }
    /// For --screenshot: starts what it needs to show something.
    virtual void demonstrate() {}
};

struct ViewKind {
    QString title;
    std::function<View*(Session&)> make;
};

/// All registered views, by their places among the tabs.
inline std::map<int, ViewKind>& allViews() {
    static std::map<int, ViewKind> views;
    return views;
}

template <class Own>
bool registerView(int place, const char* title) {
    return allViews().emplace(place, ViewKind{title, [](Session& session) { return new Own(session); }}).second;
}

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), std::ssize(utf8));
}

template <class Widget, class... Arguments>
Widget* named(const QString& name, const Arguments&... arguments) {
    auto* widget = new Widget(arguments...);
    widget->setObjectName(name);
    return widget;
}

/// Makes a label show plain text, so that file names and messages are never read as markup.
template <class Label>
Label* plain(Label* label) {
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

/// Makes a label bold through its font: with a style sheet it would keep its colours when the theme changes.
template <class Label>
Label* bold(Label* label) {
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    return label;
}

/// The name of the run, for the corner of a plot. An open file is not a run of the bench, and has written no
/// files.
inline QString subjectOf(const bench::RunStatus& run) {
    if (run.files.empty()) {
        return text(std::filesystem::path(run.header.origin).filename().string());
    }
    return QString("run %1").arg(run.header.run);
}

/// The same, for a plot of one crate.
inline QString shownCrateOf(const bench::RunStatus& run) {
    return run.crates.empty() ? subjectOf(run) : subjectOf(run) + QString(", crate %1").arg(run.shownCrate);
}

/// The label, scale and time axis of a channel of the crate that is shown.
inline db::ChannelDescription channelOf(const bench::RunStatus& run, std::uint32_t channel) {
    const auto crate = std::ranges::find(run.header.crates, run.shownCrate, &db::CrateEntry::number);
    const auto& channels = crate != run.header.crates.end() ? crate->channels : run.header.channels;
    return channel < channels.size() ? channels[channel]
                                     : db::describeChannels(1, run.header.scale, run.header.sampleNs).front();
}

/// The unit of a channel's samples, for an axis.
inline QString unitOf(const bench::RunStatus& run, std::uint32_t channel) {
    return text(channelOf(run, channel).scaleWithin(run.header.scale).unitName());
}

/// A channel's number, and its label if it has one.
inline QString channelNameOf(const bench::RunStatus& run, std::uint32_t channel) {
    const std::string label = channelOf(run, channel).label;
    return QString::number(channel) + (label.empty() ? QString() : " (" + text(label) + ")");
}

/// The present time by the bench's clock, which dates its readings.
inline QDateTime benchTimeOf(const bench::Snapshot& now) {
    return QDateTime::currentDateTimeUtc().addMSecs(now.clockAheadMs);
}

inline double sampleUsOf(const bench::Snapshot& now) {
    return now.live ? now.live->sampleNs / 1000 : 0;
}

}  // namespace beambench::gui
