#include "gui/notice_bars.hpp"

#include <utility>

namespace beambench::gui {

NoticeBars::NoticeBars(Session& session)
    : session_(session),
      apply_(button("apply", {}, "End the present run, and start another with the changed settings (F6)",
                    [this] { session_.afterRun([this] { session_.start(session_.replayed); }); })) {
    request_->setStyleSheet(kNoticeStyle);
    QHBoxLayout* asking = rowOf({request_,
                                 button("done", "&Done", "Tell the procedure that you have done it",
                                        [this] { answer(bench::Answer::Done); }),
                                 button("skip", "S&kip", "Go on without it. What needs it is then not tested",
                                        [this] { answer(bench::Answer::Skip); })});
    asking->setStretchFactor(request_, 1);
    asking_->setLayout(asking);

    share_->setFixedWidth(300);
    task_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QHBoxLayout* working =
        rowOf({share_, task_, button("cancel", "&Cancel", "End this work before it is done", [this] {
                   session_.send(topic_.empty() ? bench::Command(bench::StopRun{}) : bench::Cancel{topic_});
               })});
    working->setStretchFactor(task_, 1);
    working_->setLayout(working);

    auto* words = new QLabel("The settings have changed, and the data that are shown still have the old ones.");
    words->setStyleSheet(kNoticeStyle);
    QHBoxLayout* changed = rowOf({words, apply_});
    changed->setStretchFactor(words, 1);
    changed_->setLayout(changed);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    for (QWidget* bar : {asking_, working_, changed_}) {
        column->addWidget(bar);
        bar->hide();
    }
}

void NoticeBars::answer(bench::Answer given) {
    if (session_.send(bench::AnswerProcedure{given})) {
        request_->clear();
    }
}

void NoticeBars::drawWork(const bench::Snapshot& now) {
    std::optional<bench::Work> work;
    if (!now.works.empty()) {
        work = now.works.front();
    } else if (now.state == bench::State::Running && now.run && now.run->header.source == "replay") {
        work = bench::Work{"", "replaying " + std::filesystem::path(now.run->header.origin).filename().string(),
                           now.run->source.readShare};
    }
    working_->setVisible(work.has_value());
    if (work) {
        topic_ = work->topic;
        task_->setText(text(work->task));
        share_->setMaximum(work->share ? 100 : 0);
        share_->setValue(static_cast<int>(100 * std::clamp(work->share.value_or(0), 0.0, 1.0)));
    }
}

void NoticeBars::draw(const bench::Snapshot& now) {
    if (std::exchange(asked_, now.procedure) != now.procedure) {
        request_->setText(now.procedure ? text(now.procedure->prompt) : QString());
    }
    asking_->setVisible(!request_->text().isEmpty());
    drawWork(now);
    const bool isReplay = !session_.replayed.empty();
    if (const QString label = isReplay ? "Apply: replay again" : "Apply: start a new run";
        apply_->text() != label) {
        apply_->setText(label);
        apply_->setShortcut(Qt::Key_F6);
    }
    changed_->setVisible(session_.settings.awaitsStart() && session_.file.empty() && !now.watchOnly &&
                         !now.procedureIsRunning() &&
                         (now.state == bench::State::Running || (isReplay && now.run)));
    setVisible(!asking_->isHidden() || !working_->isHidden() || !changed_->isHidden());
}

}  // namespace beambench::gui
