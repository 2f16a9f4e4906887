#pragma once

// A view is one file in views/, which registers itself. The window gives each a dock.

#include <QWidget>
#include <functional>
#include <map>

#include "bench/bench.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::gui {

inline constexpr const char* kLoudStyle = "background: #B3261E; color: white; padding: 4px";
inline constexpr const char* kNoticeStyle = "background: #F0E442; color: black; padding: 4px";

/// What the views of a window share.
struct Session {
    bench::Bench& bench;
    bench::StartRun request;  ///< for the next run; its assignments hold the changes to the settings
    std::uint32_t channel = 0;
    std::function<void(const QString& file)> openFile;
};

class View : public QWidget {
public:
    /// For every snapshot, seen or not.
    virtual void record(const bench::Snapshot& /*now*/) {}
    /// While it is in view and the window is not frozen.
    virtual void draw(const bench::Snapshot& now) = 0;
    /// For --screenshot, before its run: called until it returns true.
    virtual bool prepare(const bench::Snapshot& /*now*/) { return true; }
    /// For --screenshot: starts what it needs to show something.
    virtual void demonstrate() {}
};

struct ViewKind {
    QString title;
    std::function<View*(Session&)> make;
};

/// By their places among the tabs.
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

/// File names and messages are not markup.
template <class Label>
Label* plain(Label* label) {
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

inline double sampleUsOf(const bench::Snapshot& now) {
    constexpr double kUsualNs = wire::wfd5::kSampleNs;
    return (now.run ? now.run->header.sampleNs.value_or(kUsualNs) : kUsualNs) / 1000;
}

}  // namespace beambench::gui
