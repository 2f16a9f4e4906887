#pragma once

#include <QCompleter>
#include <QStringListModel>

#include "gui/widgets.hpp"

namespace beambench::gui {

/// A field for an expression. It completes the names of quantities, and finds mistakes while the user types.
class ExpressionEdit final : public QLineEdit {
public:
    /// `message` shows the mistakes, which it says are in `origin`.
    ExpressionEdit(const QString& name, const QString& origin, const QString& tip, Message* message);

    /// Sets the channels that the completions offer, each as an expression names it.
    void offerChannels(const QStringList& channels);
    void display(const std::string& expression);
    [[nodiscard]] std::string expression() const { return text().trimmed().toStdString(); }

private:
    void keyPressEvent(QKeyEvent* event) override;
    [[nodiscard]] int startOfWord() const;
    void suggest();
    void complete(const QString& word);
    void check();

    QString origin_;
    Message* message_;
    QStringListModel* words_;
    QCompleter* completer_;
};

}  // namespace beambench::gui
