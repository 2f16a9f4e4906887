#pragma once

// What views need to ask the bench questions, and to show its replies.

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QTableWidget>

#include "gui/view.hpp"

namespace beambench::gui {

/// A line of advice, or an error.
class Message final : public QLabel {
public:
    explicit Message(const QString& name);

    void tell(const QString& note);
    void warn(const QString& error);
};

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

private:
    Session& session_;
    std::string topic_;
    Message* message_;
    std::vector<NeededColumn> columns_;
    bench::Reply unreadable_;  ///< stands in for a reply that lacks a column
    std::uint64_t asked_ = 0;
    std::uint64_t taken_ = 0;
    bool failed_ = false;
};

/// Shows a bench::Table, with verdicts in colour.
class TableView final : public QTableWidget {
public:
    explicit TableView(const QString& name);

    /// Keeps the selection, and the place to which it is scrolled.
    void display(const bench::Table& table);
    /// The values of one column in the selected rows, from the top.
    template <class T>
    [[nodiscard]] std::vector<T> selected(std::string_view column) const {
        std::vector<T> values;
        for (int row = 0; row < rowCount(); ++row) {
            if (selectionModel()->isRowSelected(row)) {
                values.push_back(std::get<T>(table_.at(table_.rows.at(static_cast<std::size_t>(row)), column)));
            }
        }
        return values;
    }

private:
    bench::Table table_;
};

/// The cell's number, or NaN if it holds none.
[[nodiscard]] double numberOf(const bench::Cell& cell);

[[nodiscard]] QPushButton* button(const QString& name, const QString& label, const std::function<void()>& action);
/// Lays the widgets out in a row. A null stands for free space.
[[nodiscard]] QHBoxLayout* rowOf(std::initializer_list<QWidget*> widgets);
[[nodiscard]] QLabel* heading(const QString& title);

}  // namespace beambench::gui
