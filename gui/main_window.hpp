#pragma once

#include <QMainWindow>
#include <QTimer>

#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

class FileBar;
class NoticeBars;
class StatusStrip;
class Workspaces;

/// Sends the bench commands, and shows its snapshots.
class MainWindow final : public QMainWindow, public PlotKeeper {
public:
    /// Start sends `request`. The bench, and the memory for the layout and the theme if there is one, must outlive
    /// the window.
    MainWindow(bench::Bench& bench, bench::RunRequest request, QSettings* memory = nullptr);
    MainWindow(const MainWindow&) = delete;
    MainWindow& operator=(const MainWindow&) = delete;
    ~MainWindow() override;

    [[nodiscard]] QStringList viewTitles() const;
    void showView(const QString& title);
    /// Gives every view something to show, and leaves a run going. It runs the event loop meanwhile.
    void demonstrate();
    /// Opens a run or a recording, a set-up, or the input of an engine.
    void openFile(const QString& file);
    /// Writes the settings to that file, and the layout to FILE.layout.
    void saveSetUp(const QString& file);
    void keep(Plot& plot) override;

private:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void provideNavigation();
    void addMenus();
    void openSetUp(const QString& file);
    /// The file beside the set-up's that holds its layout. It may not exist.
    [[nodiscard]] QString layoutFile() const;
    void saveLayout(QSettings& layout) const;
    void restoreLayout(const QSettings& layout);
    void drawLink(const bench::Snapshot& now);
    void poll();

    Session session_;
    Message* notice_ = new Message("notice");  ///< for what was done outside any view
    QTimer noticeEnd_;
    QLabel* link_ = plain(named<QLabel>("link"));
    Inquiry logbook_{session_, "plots", notice_};
    Message* linkTrouble_ = new Message("link_message");  ///< never shown, since an alarm says the same
    Inquiry serversSettings_{
        session_, "settings", linkTrouble_, {columnOf<std::string>("key"), columnOf<std::string>("value")}};
    StatusStrip* strip_;
    FileBar* file_;
    NoticeBars* bars_;
    Workspaces* workspaces_ = nullptr;
    QAction* freeze_ = nullptr;
    QAction* dark_ = nullptr;
    bool hadRun_ = false;
};

}  // namespace beambench::gui
