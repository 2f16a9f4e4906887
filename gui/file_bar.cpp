#include "gui/file_bar.hpp"

#include <QSpinBox>

namespace beambench::gui {

FileBar::FileBar(Session& session)
    : session_(session),
      name_(plain(named<QLabel>("file_name"))),
      index_(explained(named<QSpinBox>("file_fill"), "The number of the file's event that is shown, from 0")),
      content_(new Message("file_content")),
      message_(new Message("file_message")),
      inspection_(session, "inspection", content_),
      steps_(session, "file", message_) {
    name_->setStyleSheet(kNoticeStyle);
    index_->setRange(0, INT_MAX);
    index_->setKeyboardTracking(false);
    QPushButton* back =
        button("file_back", "Back", "Show the event before (Page Up)", [this] { index_->stepDown(); });
    QPushButton* next =
        button("file_next", "Next", "Show the next event (Page Down)", [this] { index_->stepUp(); });
    back->setShortcut(Qt::Key_PageUp);
    next->setShortcut(Qt::Key_PageDown);
    QHBoxLayout* row =
        rowOf({name_, back, index_, next, content_, message_,
               button("file_replay", "Replay it and &make its spectra",
                      "Process the whole file with the present settings, as `beambench process` does. That stores "
                      "a new run",
                      [this] { replay(); }),
               button("file_close", "Close", "Close the file, and show the run again", [this] { shut(); })});
    row->setStretchFactor(content_, 1);
    row->setStretchFactor(message_, 1);
    setLayout(row);
    hide();
}

void FileBar::open(const QString& file) {
    asked_.file = file.toStdString();
    session_.setFile(asked_.file);
    shown_.reset();
    content_->tell("reading the file…");
    message_->tell({});
    index_->setValue(0);
    inspection_.ask(bench::InspectFile{asked_.file});
    step();
    show();
}

void FileBar::step() {
    asked_.index = static_cast<std::uint64_t>(index_->value());
    asked_.channel = session_.channel;
    asked_.others = session_.others;
    revision_ = session_.settings.revision();
    steps_.ask(asked_);
    if (!steps_.isWaiting()) {
        shown_.reset();
    }
}

void FileBar::replay() {
    if (session_.start(asked_.file)) {
        shut();
        session_.showView("Histograms");
    } else if (session_.refusal.empty()) {
        message_->warn("Stop the run or the procedure first.");
    }
}

void FileBar::shut() {
    inspection_.cancel();
    steps_.cancel();
    session_.setFile({});
    hide();
}

QString FileBar::banner(bool frozen) const {
    // Attached windows share their questions, so the name is taken from the reply.
    const QString name = shown_ ? subjectOf(shown_->run) : text(asked_.file.filename().string());
    if (!shown_) {
        return steps_.isWaiting() ? "Opening " + name : name + " cannot be shown";
    }
    return frozen ? name + " is open, but the plots are frozen" : "The plots show " + name;
}

void FileBar::draw(bench::Snapshot& now, bool frozen) {
    if (!isHidden() && session_.file.empty()) {
        shut();
    }
    if (isHidden()) {
        return;
    }
    std::ignore = inspection_.take(now);
    const auto wanted = [this] { return static_cast<std::uint64_t>(index_->value()); };
    const bench::Reply* reply = steps_.take(now);
    if (reply != nullptr) {
        shown_ = reply->browsed;
    }
    if (reply != nullptr && reply->browsed) {
        const bool pastEnd = reply->browsed->index < asked_.index;
        message_->tell(pastEnd ? "That is the file's last event." : "");
        if (pastEnd && wanted() == asked_.index) {
            asked_.index = reply->browsed->index;
            index_->setValue(static_cast<int>(asked_.index));
        }
    }
    const bool isAsAsked = wanted() == asked_.index && session_.channel == asked_.channel &&
                           session_.others == asked_.others && session_.settings.revision() == revision_;
    if (!steps_.isWaiting() && !isAsAsked) {
        step();
    }
    now.run = shown_ ? std::optional(shown_->run) : std::nullopt;
    now.live = shown_ ? shown_->live : nullptr;
    now.wiggle = nullptr;
    now.histograms = nullptr;
    name_->setText(banner(frozen));
    message_->setVisible(!message_->text().isEmpty());
}

}  // namespace beambench::gui
