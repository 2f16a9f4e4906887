#pragma once

// A view is one file in views/, which registers itself. The window gives each a dock in one of its workspaces.

#include <map>

#include "gui/run_text.hpp"
#include "gui/session.hpp"
#include "gui/widgets.hpp"

namespace beambench::gui {

/// The jobs that a user comes to do, in the order of their tabs.
enum class Workspace : std::uint8_t { Start, Look, TakeData, Commission, Scan, Engines, Records, NightShift };

/// What decides which views are of use.
struct Source {
    bool hasOtherWorkloads = false;  ///< the bench has a workload without a view of its own
    bool hasCrate = true;            ///< the settings choose a crate. The rest are of the data that are shown
    bool hasWaveforms = true;
    bool hasHits = false;
    bool isCalorimeter = true;
    bool hasFills = true;
    bool hasSeveralCrates = false;

    bool operator==(const Source&) const = default;
};

class View : public QWidget {
public:
    /// Called for every snapshot, whether the view is visible or not.
    virtual void record(const bench::Snapshot& /*now*/) {}
    /// Called while the view is visible and the window is not frozen.
    virtual void draw(const bench::Snapshot& now) = 0;
    /// Whether it draws an open file in place of the run.
    [[nodiscard]] virtual bool showsFiles() const { return false; }
    /// If not, it is hidden until the user asks for it.
    [[nodiscard]] virtual bool appliesTo(const Source& /*source*/) const { return true; }
    /// Whether it starts beside its workspace's other views, and not as a tab among them.
    [[nodiscard]] virtual bool standsBeside() const { return false; }
    /// Whether the window greys it out while the link to an attached bench is lost.
    [[nodiscard]] virtual bool goesStale() const { return true; }
    /// Offers it a file that the user has opened. Returns whether the file is for this view.
    virtual bool takeFile(const QString& /*file*/) { return false; }
    /// For --screenshot, before its run: called until it returns true.
    virtual bool prepare(const bench::Snapshot& /*now*/) { return true; }
    /// For --screenshot: starts what it needs to show something.
    virtual void demonstrate() {}
};

struct ViewKind {
    QString title;
    std::function<View*(Session&)> make;
};

/// All registered views, by their workspaces and their places in them.
inline std::map<std::pair<Workspace, int>, ViewKind>& allViews() {
    static std::map<std::pair<Workspace, int>, ViewKind> views;
    return views;
}

template <class Own>
bool registerView(Workspace workspace, int place, const char* title) {
    const ViewKind kind{title, [](Session& session) { return new Own(session); }};
    return allViews().emplace(std::pair(workspace, place), kind).second;
}

}  // namespace beambench::gui
