#include "gui/histograms/expression_edit.hpp"

#include <QAbstractItemView>
#include <QKeyEvent>
#include <QRegularExpression>

#include "bench/histograms/expression.hpp"

namespace beambench::gui {

ExpressionEdit::ExpressionEdit(const QString& name, const QString& origin, const QString& tip, Message* message)
    : origin_(origin),
      message_(message),
      words_(new QStringListModel(this)),
      completer_(new QCompleter(words_, this)) {
    explained(this, tip + ". The Down key lists the quantities")->setObjectName(name);
    completer_->setWidget(this);
    completer_->setCaseSensitivity(Qt::CaseInsensitive);
    completer_->setMaxVisibleItems(14);
    connect(completer_, qOverload<const QString&>(&QCompleter::activated), this,
            [this](const QString& word) { complete(word); });
    connect(this, &QLineEdit::textEdited, this, [this] {
        if (startOfWord() < cursorPosition()) {
            suggest();
        } else {
            completer_->popup()->hide();
        }
        check();
    });
    offerChannels({"0"});
}

void ExpressionEdit::offerChannels(const QStringList& channels) {
    QStringList words;
    for (const bench::TermName& own : bench::variables()) {
        words << gui::text(own.name);
    }
    for (const bench::TermName& own : bench::channelFunctions()) {
        for (const QString& channel : channels) {
            words << QString("%1(%2)").arg(gui::text(own.name), channel);
        }
    }
    words << "abs(" << "inside(" << "log(" << "max(" << "min(" << "sqrt(";
    words.removeDuplicates();
    words_->setStringList(words);
}

void ExpressionEdit::display(const std::string& expression) {
    setText(gui::text(expression));
    setCursorPosition(0);
    restyle(this, {});
}

int ExpressionEdit::startOfWord() const {
    const QRegularExpressionMatch word = QRegularExpression("[A-Za-z_]+$").match(text().left(cursorPosition()));
    return word.hasMatch() ? static_cast<int>(word.capturedStart()) : cursorPosition();
}

void ExpressionEdit::suggest() {
    completer_->setCompletionPrefix(text().mid(startOfWord(), cursorPosition() - startOfWord()));
    completer_->complete();
}

void ExpressionEdit::complete(const QString& word) {
    const int start = startOfWord();
    setSelection(start, cursorPosition() - start);
    insert(word);
    completer_->popup()->hide();
}

void ExpressionEdit::keyPressEvent(QKeyEvent* event) {
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    const bool hasChosen = completer_->popup()->isVisible() && completer_->popup()->currentIndex().isValid();
    if (isEnter && hasChosen) {
        event->ignore();  // the completer then takes the key
    } else if (event->key() == Qt::Key_Down) {
        suggest();
    } else {
        if (isEnter) {
            completer_->popup()->hide();
        }
        QLineEdit::keyPressEvent(event);
    }
}

void ExpressionEdit::check() {
    const bool isRight = expression().empty() || message_->attempt([this] {
        std::ignore = bench::Expression(expression(), origin_.toStdString());
    });
    restyle(this, isRight ? "" : "QLineEdit { border: 2px solid #D55E00 }");
    if (isRight) {
        message_->tell({});
    }
}

}  // namespace beambench::gui
