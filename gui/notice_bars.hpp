#pragma once

#include <QProgressBar>

#include "gui/view.hpp"

namespace beambench::gui {

/// The bars above the workspaces that appear when something needs the user: a procedure's request, long work, and
/// settings that wait for a new run.
class NoticeBars final : public QWidget {
public:
    explicit NoticeBars(Session& session);

    void draw(const bench::Snapshot& now);

private:
    void answer(bench::Answer given);
    void drawWork(const bench::Snapshot& now);

    Session& session_;
    QWidget* asking_ = new QWidget;
    QLabel* request_ = paragraph("prompt");
    QWidget* working_ = new QWidget;
    QLabel* task_ = plain(named<QLabel>("work"));
    QProgressBar* share_ = named<QProgressBar>("work_share");
    QWidget* changed_ = new QWidget;
    QPushButton* apply_;
    std::string topic_;  ///< of the work that is shown
    std::shared_ptr<const bench::ProcedureStatus> asked_;
};

}  // namespace beambench::gui
