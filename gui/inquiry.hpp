#pragma once

// What views need to ask the bench questions, and to show its replies.

#include <QElapsedTimer>
#include <QTableWidget>

#include "gui/view.hpp"

namespace beambench::gui {

/// A column that a view reads from a table, and the type that all of its cells must have.
struct NeededColumn {
    const char* name;
    bool (*fits)(const bench::Cell& cell);
};

template <class T>
NeededColumn columnOf(const char* name) {
    return {name, [](const bench::Cell& cell) { return std::holds_alternative<T>(cell); }};
}

/// A message that names the first of these columns that cannot be read; empty if all can. A bench in another
/// process may be of another version, and send other columns.
[[nodiscard]] std::string whyUnreadable(const bench::Table& table, const std::vector<NeededColumn>& columns);

/// Asks the bench the questions of one topic, and collects the replies.
class Inquiry {
public:
    /// The replies' errors and notes go to `message`. A reply whose rows lack one of `columns` counts as an error,
    /// and its table is dropped.
    Inquiry(Session& session, std::string topic, Message* message, std::vector<NeededColumn> columns = {})
        : session_(session), topic_(std::move(topic)), message_(message), columns_(std::move(columns)) {}

    void ask(const bench::Question& question);
    /// The reply to the last question. It is returned only once; otherwise the result is null.
    [[nodiscard]] const bench::Reply* take(const bench::Snapshot& now);
    [[nodiscard]] bool isWaiting() const { return taken_ < asked_; }
    /// For a question that is asked again and again: whether the last was answered, and asked that long ago.
    [[nodiscard]] bool isDue(int periodMs) const {
        return !isWaiting() && (!sinceAsked_.isValid() || sinceAsked_.hasExpired(periodMs));
    }
    /// Makes the next question due as soon as the last has been answered.
    void hasten() { sinceAsked_.invalidate(); }
    /// Ends the bench's work on the last question.
    void cancel() { session_.bench.send(bench::Cancel{topic_}); }

private:
    Session& session_;
    std::string topic_;
    Message* message_;
    std::vector<NeededColumn> columns_;
    bench::Reply unreadable_;  ///< stands in for a reply that lacks a column
    std::uint64_t asked_ = 0;
    std::uint64_t taken_ = 0;
    bool failed_ = false;
    QElapsedTimer sinceAsked_;
};

/// Shows a bench::Table, with verdicts in colour.
class TableView final : public QTableWidget {
public:
    TableView(const QString& name, const QString& tip);

    /// Keeps the selection, and the place to which it is scrolled.
    void display(const bench::Table& table);
    /// Keeps a column out of sight, whenever a table has it.
    void leaveOut(const std::string& column) { leftOut_.push_back(column); }
    /// The values of one column in the selected rows, from the top.
    template <class T>
    [[nodiscard]] std::vector<T> selected(std::string_view column) const {
        std::vector<T> values;
        for (int row = 0; row < rowCount(); ++row) {
            if (selectionModel()->isRowSelected(row)) {
                const bench::Cell& cell = table_.at(table_.rows.at(static_cast<std::size_t>(row)), column);
                values.push_back(std::holds_alternative<T>(cell) ? std::get<T>(cell) : T());
            }
        }
        return values;
    }

private:
    bench::Table table_;
    std::vector<std::string> leftOut_;
};

/// The cell's number, or NaN if it holds none.
[[nodiscard]] double numberOf(const bench::Cell& cell);
/// The text in a row's cell of that column, or an empty one.
[[nodiscard]] QString textAt(const bench::Table& table, const bench::Table::Row& row, std::string_view column);

}  // namespace beambench::gui
