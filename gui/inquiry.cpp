#include "gui/inquiry.hpp"

#include <QHeaderView>
#include <cmath>
#include <utility>

namespace beambench::gui {
namespace {

struct ToText {
    QString operator()(std::monostate /*nothing*/) const { return {}; }
    QString operator()(bool value) const { return value ? "yes" : "no"; }
    QString operator()(std::int64_t value) const { return QString::number(value); }
    QString operator()(double value) const {
        return std::isnan(value) ? QString() : QString::number(value, 'g', 7);
    }
    QString operator()(const std::string& value) const { return text(value); }
};

QTableWidgetItem* itemOf(const QString& shown) {
    auto* item = new QTableWidgetItem(shown);
    if (shown == "pass" || shown == "fail") {
        item->setBackground(QColor(shown == "pass" ? 0x0072B2 : 0xD55E00));
        item->setForeground(Qt::white);
    }
    if (shown.size() > 30) {
        item->setToolTip("<p>" + shown.toHtmlEscaped());
    }
    return item;
}

}  // namespace

std::string whyUnreadable(const bench::Table& table, const std::vector<NeededColumn>& columns) {
    for (const NeededColumn& column : columns) {
        const bool isPresent = std::ranges::count(table.columns, std::string_view(column.name)) > 0;
        const auto fits = [&](const bench::Table::Row& row) {
            return isPresent && column.fits(table.at(row, column.name));
        };
        if (!std::ranges::all_of(table.rows, fits)) {
            return std::string("The bench sent a table whose column '") + column.name +
                   "' is missing or of another type: run one version of beambench on every host";
        }
    }
    return {};
}

void Inquiry::ask(const bench::Question& question) {
    sinceAsked_.start();
    if (session_.bench.send(bench::Ask{topic_, question, session_.request.setup})) {
        asked_ = ++session_.asked[topic_];
    } else {
        const std::string refusal = session_.bench.snapshot().refusal;
        message_->warn(refusal.empty() ? "The bench has too many requests waiting: try again." : text(refusal));
        taken_ = asked_;  // any reply that still comes answers an earlier question, and is ignored
        failed_ = true;
    }
}

const bench::Reply* Inquiry::take(const bench::Snapshot& now) {
    const auto found = now.replies.find(topic_);
    if (!isWaiting() || found == now.replies.end() || found->second->number < asked_) {
        return nullptr;
    }
    taken_ = asked_;
    unreadable_.error = whyUnreadable(found->second->table, columns_);
    const bench::Reply& reply = unreadable_.error.empty() ? *found->second : unreadable_;
    const bool failedBefore = std::exchange(failed_, !reply.error.empty());
    if (failed_) {
        message_->warn(text(reply.error));
    } else if (failedBefore || !reply.note.empty()) {
        message_->tell(text(reply.note));
    }
    return &reply;
}

TableView::TableView(const QString& name, const QString& tip) {
    explained(this, tip)->setObjectName(name);
    setTabKeyNavigation(false);
    setEditTriggers(NoEditTriggers);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setWordWrap(false);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    horizontalHeader()->setResizeContentsPrecision(60);
}

void TableView::display(const bench::Table& table) {
    constexpr int kWidest = 320;
    const QSignalBlocker quiet(this);
    const bench::Table before = std::exchange(table_, table);
    setColumnCount(static_cast<int>(table.columns.size()));
    setRowCount(static_cast<int>(table.rows.size()));
    QStringList titles;
    for (const std::string& column : table.columns) {
        titles << text(column).replace('_', ' ');
    }
    setHorizontalHeaderLabels(titles);
    for (int column = 0; const std::string& name : table.columns) {
        setColumnHidden(column++, std::ranges::count(leftOut_, name) > 0);
    }
    bool changed = before.columns != table.columns;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
        if (row < before.rows.size() && before.rows[row] == table.rows[row]) {
            continue;
        }
        changed = true;
        for (int column = 0; const bench::Cell& cell : table.rows[row]) {
            setItem(static_cast<int>(row), column++, itemOf(std::visit(ToText(), cell)));
        }
    }
    for (int column = 0; changed && column + 1 < columnCount(); ++column) {
        setColumnWidth(
            column, std::min(std::max(sizeHintForColumn(column) + 6, horizontalHeader()->sectionSizeHint(column)),
                             kWidest));
    }
}

double numberOf(const bench::Cell& cell) {
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
        return static_cast<double>(*whole);
    }
    return std::holds_alternative<double>(cell) ? std::get<double>(cell) : double{NAN};
}

QString textAt(const bench::Table& table, const bench::Table::Row& row, std::string_view column) {
    const bool isPresent = std::ranges::count(table.columns, column) > 0;
    return isPresent ? std::visit(ToText(), table.at(row, column)) : QString();
}

}  // namespace beambench::gui
