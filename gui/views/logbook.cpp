// The logbook's entries with their pictures, and a line to add a note.

#include <utility>

#include "bench/calibration/calibration.hpp"
#include "gui/inquiry.hpp"
#include "gui/page_view.hpp"

namespace beambench::gui {
namespace {

class LogbookView final : public View {
public:
    explicit LogbookView(Session& session)
        : listing_(
              session, "log", message_,
              {columnOf<std::string>("time"), columnOf<std::string>("text"), columnOf<std::int64_t>("pictures")}),
          fetching_(session, "log_picture", message_),
          adding_(session, "note", message_) {
        entries_->leaveOut("entry");
        author_->setText(text(bench::loginName()));
        author_->setMaximumWidth(140);
        connect(words_, &QLineEdit::textChanged, this, [this] { listing_.hasten(); });
        connect(note_, &QLineEdit::returnPressed, this, [this] { add(); });
        connect(entries_, &TableView::itemSelectionChanged, this, [this] { choose(); });
        auto* grid = new QGridLayout(this);
        grid->addLayout(rowOf({note_, author_,
                               button("add_note", "Add", "Put this note into the logbook", [this] { add(); })}),
                        0, 0);
        grid->addWidget(words_, 0, 1);
        grid->addWidget(entries_, 1, 0);
        grid->addWidget(page_, 1, 1);
        grid->addWidget(message_, 2, 0, 1, 2);
        grid->setColumnStretch(0, 1);
        grid->setColumnStretch(1, 1);
    }

    void draw(const bench::Snapshot& now) override {
        constexpr int kListMs = 2000;
        if (const bench::Reply* reply = adding_.take(now); reply != nullptr && reply->error.empty()) {
            note_->clear();
            listing_.hasten();
        }
        if (const bench::Reply* reply = listing_.take(now); reply != nullptr && reply->table.rows != table_.rows) {
            list(reply->table);
        }
        if (listing_.isDue(kListMs)) {
            listing_.ask(bench::ListLog{words_->text().toStdString()});
        }
        if (const bench::Reply* reply = fetching_.take(now);
            reply != nullptr && std::ssize(pictures_) < pictureCount_) {
            pictures_ << QByteArray::fromStdString(reply->content);
            showChosen();
        }
    }

private:
    void add() {
        adding_.ask(bench::AddLogEntry{note_->text().toStdString(), author_->text().trimmed().toStdString()});
    }

    /// New entries come in at the top. The newest is shown, unless the user has chosen an older one.
    void list(const bench::Table& table) {
        const int before = entries_->currentRow();
        const auto chosen = before > 0 && before < std::ssize(table_.rows)
                                ? std::ranges::find(table.rows, table_.rows[static_cast<std::size_t>(before)])
                                : table.rows.end();
        table_ = table;
        bench::Table brief = table;
        for (bench::Table::Row& row : brief.rows) {
            for (std::size_t column = 0; column < row.size(); ++column) {
                if (brief.columns[column] == "time" || brief.columns[column] == "text") {
                    const QString whole = textAt(table, row, brief.columns[column]);
                    row[column] = (brief.columns[column] == "time" ? whole.left(19).replace('T', ' ')
                                                                   : whole.section('\n', 0, 0).left(200))
                                      .toStdString();
                }
            }
        }
        entries_->display(brief);
        const QSignalBlocker quiet(entries_);
        entries_->selectRow(chosen != table.rows.end() ? static_cast<int>(chosen - table.rows.begin()) : 0);
        choose();
    }

    void choose() {
        const auto row = static_cast<std::size_t>(entries_->currentRow());
        const bench::Table::Row chosen = row < table_.rows.size() ? table_.rows[row] : bench::Table::Row();
        if (std::exchange(chosen_, chosen) != chosen) {
            pictures_.clear();
            pictureCount_ = chosen.empty() ? 0 : std::get<std::int64_t>(table_.at(chosen, "pictures"));
            showChosen();
        }
    }

    /// Its pictures are fetched one by one.
    void showChosen() {
        page_->showEntry(chosen_.empty() ? QString() : textAt(table_, chosen_, "text"), pictures_);
        if (std::ssize(pictures_) < pictureCount_) {
            fetching_.ask(bench::ReadLogPicture{textAt(table_, chosen_, "entry").toLongLong(),
                                                static_cast<std::uint32_t>(pictures_.size())});
        }
    }

    Message* message_ = new Message("logbook_message");
    QLineEdit* note_ = textField("note", "Write a note, and press Enter",
                                 "A note for the logbook. For a plot, right-click on it");
    QLineEdit* author_ = textField("author", "your name", "The name that the note is signed with");
    QLineEdit* words_ =
        textField("find_entry", "Find entries", "Lists only the entries that have all of these words");
    TableView* entries_ =
        new TableView("log_entries", "The logbook's latest 500 entries, the newest first. Times are in UTC");
    PageView* page_ = new PageView("log_entry", "The chosen entry, with its pictures");
    Inquiry listing_;
    Inquiry fetching_;
    Inquiry adding_;
    bench::Table table_;
    bench::Table::Row chosen_;
    QList<QByteArray> pictures_;
    std::int64_t pictureCount_ = 0;
};

const bool logbookIsRegistered = registerView<LogbookView>(Workspace::Records, 20, "Logbook");

}  // namespace
}  // namespace beambench::gui
