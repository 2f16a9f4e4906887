#pragma once

#include <QMainWindow>

#include "gui/view.hpp"

class QSettings;

namespace beambench::gui {

class FileBar;
class StatusStrip;

/// Sends the bench commands, and shows its snapshots.
class MainWindow final : public QMainWindow {
public:
    /// Start sends `request`. The bench, and the memory for the layout and the theme if there is one, must outlive
    /// the window.
    MainWindow(bench::Bench& bench, bench::RunRequest request, QSettings* memory = nullptr);

    [[nodiscard]] QStringList viewTitles() const;
    void showView(const QString& title);
    /// Gives every view something to show, and leaves a run going. It runs the event loop meanwhile.
    void demonstrate();
    /// Opens a file to step through, or to replay.
    void openFile(const QString& file);

private:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void addViews();
    void addMenus();
    void poll();

    Session session_;
    QSettings* memory_;
    StatusStrip* strip_;
    FileBar* file_;
    QMainWindow* docks_;
    std::vector<std::pair<QDockWidget*, View*>> views_;
    QAction* freeze_ = nullptr;
    QAction* dark_ = nullptr;
    bool prompted_ = false;
};

}  // namespace beambench::gui
