#pragma once

#include <QDockWidget>
#include <QMainWindow>
#include <QStackedWidget>
#include <QTabBar>

#include "gui/view.hpp"

namespace beambench::gui {

/// The window's workspaces, each with the docks of its views. One is in front, and docks that float stay visible.
class Workspaces final : public QStackedWidget {
public:
    struct Panel {
        Workspace workspace;
        QDockWidget* dock;
        View* view;
        bool isWanted = false;  ///< the user has asked for it, so it is shown whatever the source
    };

    explicit Workspaces(Session& session);

    /// The bar that chooses the workspace. The window lays it out.
    [[nodiscard]] QTabBar* tabs() const { return tabs_; }
    [[nodiscard]] const std::vector<Panel>& panels() const { return panels_; }
    [[nodiscard]] Workspace front() const { return static_cast<Workspace>(currentIndex()); }

    void bringToFront(Workspace workspace) { tabs_->setCurrentIndex(static_cast<int>(workspace)); }
    void showView(const QString& title);
    /// Goes to the next view of the workspace that is in front.
    void showNextView();
    /// Lets the view that has the focus leave the window, or takes it back.
    void floatView();
    /// Shows the views that apply to the source, and hides the others.
    void suit(const Source& source);
    void greyOut(bool on);

    void saveLayout(QSettings& layout) const;
    void restoreLayout(const QSettings& layout);
    void resetLayout();

private:
    void changeEvent(QEvent* event) override;
    void markFrontTab();
    [[nodiscard]] QMainWindow& pageOf(Workspace workspace) const;
    [[nodiscard]] Panel* panelInFront();
    void showThoseThatApply();

    QTabBar* tabs_ = named<QTabBar>("workspaces");
    std::vector<Panel> panels_;
    std::vector<QByteArray> firstLayouts_;
    Source source_;
    bool isGrey_ = false;
};

/// What the data are like that the window shows, or without any those that the settings would give.
[[nodiscard]] Source sourceOf(const bench::Snapshot& now, const bench::Settings& settings);

}  // namespace beambench::gui
