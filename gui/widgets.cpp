#include "gui/widgets.hpp"

#include <fmt/format.h>

#include <QFileDialog>
#include <QGraphicsOpacityEffect>
#include <cmath>

#include "beambench/errors.hpp"

namespace beambench::gui {
namespace {

QFileDialog* fileDialog(QWidget* parent, const QString& title, const QString& filter,
                        const std::function<void(const QString&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, QDir::currentPath(), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    return dialog;
}

}  // namespace

Message::Message(const QString& name) {
    setObjectName(name);
    plain(this)->setWordWrap(true);
}

void Message::tell(const QString& note) {
    setText(note);
    restyle(this, {});
}

void Message::warn(const QString& error) {
    setText(error.left(600));
    restyle(this, kLoudStyle);
}

bool Message::attempt(const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        const QString cause = gui::text(error.what());
        warn(cause.startsWith("--set ") ? cause.mid(6) : cause);
        return false;
    }
}

QPushButton* button(const QString& name, const QString& label, const QString& tip,
                    const std::function<void()>& action) {
    auto* made = explained(named<QPushButton>(name, label), tip);
    QObject::connect(made, &QPushButton::clicked, made, action);
    return made;
}

QLineEdit* textField(const QString& name, const QString& hint, const QString& tip) {
    auto* field = explained(named<QLineEdit>(name), tip);
    field->setPlaceholderText(hint);
    return field;
}

QHBoxLayout* rowOf(std::initializer_list<QWidget*> widgets) {
    auto* row = new QHBoxLayout;
    row->setContentsMargins(0, 0, 0, 0);
    for (QWidget* widget : widgets) {
        if (widget != nullptr) {
            row->addWidget(widget);
        } else {
            row->addStretch(1);
        }
    }
    return row;
}

QLabel* heading(const QString& title) {
    return bold(plain(new QLabel(title)));
}

QLabel* paragraph(const QString& name, const QString& words) {
    QLabel* label = plain(named<QLabel>(name, words));
    label->setWordWrap(true);
    return label;
}

void restyle(QWidget* widget, const QString& style) {
    if (widget->styleSheet() != style) {
        widget->setStyleSheet(style);
    }
}

void fade(QWidget* widget, bool on) {
    if (on != (widget->graphicsEffect() != nullptr)) {
        auto* effect = on ? new QGraphicsOpacityEffect : nullptr;
        if (on) {
            effect->setOpacity(0.35);
        }
        widget->setGraphicsEffect(effect);
    }
}

void chooseFileToOpen(QWidget* parent, const QString& title, const QString& filter,
                      const std::function<void(const QString&)>& chosen) {
    QFileDialog* dialog = fileDialog(parent, title, filter, chosen);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void chooseFileToSave(QWidget* parent, const QString& title, const QString& suggestion,
                      const std::function<void(const QString&)>& chosen) {
    const QString ending = QFileInfo(suggestion).suffix();
    QFileDialog* dialog = fileDialog(parent, title, "*." + ending, chosen);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(ending);
    dialog->selectFile(suggestion);
    dialog->open();
}

std::vector<double> numbersIn(const QString& list, const QString& what) {
    std::vector<double> numbers;
    for (const QString& word : list.trimmed().isEmpty() ? QStringList() : list.split(',')) {
        bool isNumber = false;
        numbers.push_back(word.trimmed().toDouble(&isNumber));
        if (!isNumber || !std::isfinite(numbers.back())) {
            throw InputError(
                QString("%1: '%2' is not a number. Write numbers with a decimal point, and commas between them")
                    .arg(what, word.trimmed())
                    .toStdString());
        }
    }
    return numbers;
}

QString listOf(const std::vector<double>& numbers) {
    QStringList words;
    for (const double number : numbers) {
        words << text(fmt::to_string(number));
    }
    return words.join(", ");
}

}  // namespace beambench::gui
