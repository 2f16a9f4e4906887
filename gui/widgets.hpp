#pragma once

// Small widgets, and the ways in which the window makes them.

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <functional>
#include <string_view>
#include <vector>

namespace beambench::gui {

inline constexpr const char* kLoudStyle = "background: #B3261E; color: white; padding: 4px";
inline constexpr const char* kNoticeStyle = "background: #F0E442; color: black; padding: 4px";

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), std::ssize(utf8));
}

template <class Widget, class... Arguments>
Widget* named(const QString& name, const Arguments&... arguments) {
    auto* widget = new Widget(arguments...);
    widget->setObjectName(name);
    return widget;
}

/// Gives a widget its tool tip, which is also what a screen reader says of it.
template <class Widget>
Widget* explained(Widget* widget, const QString& tip) {
    widget->setToolTip("<p>" + tip.toHtmlEscaped());
    widget->setAccessibleDescription(tip);
    return widget;
}

/// Makes a label show plain text, so that file names and messages are never read as markup.
template <class Label>
Label* plain(Label* label) {
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

/// Makes a label bold through its font: with a style sheet it would keep its colours when the theme changes.
template <class Label>
Label* bold(Label* label) {
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    return label;
}

/// A line of advice, or an error.
class Message final : public QLabel {
public:
    explicit Message(const QString& name);

    void tell(const QString& note);
    void warn(const QString& error);
    /// Calls `work`, and shows any error that it throws. Returns whether there was none.
    bool attempt(const std::function<void()>& work);
};

[[nodiscard]] QPushButton* button(const QString& name, const QString& label, const QString& tip,
                                  const std::function<void()>& action);
/// A field for text. `hint` stands in it while it is empty.
[[nodiscard]] QLineEdit* textField(const QString& name, const QString& hint, const QString& tip);
/// Lays the widgets out in a row. A null stands for free space.
[[nodiscard]] QHBoxLayout* rowOf(std::initializer_list<QWidget*> widgets);
[[nodiscard]] QLabel* heading(const QString& title);
/// A label of plain text whose lines wrap.
[[nodiscard]] QLabel* paragraph(const QString& name, const QString& words = {});
/// Does nothing if the widget has that style already, since setting one is slow.
void restyle(QWidget* widget, const QString& style);
/// Greys out a widget that shows old data, or ends that.
void fade(QWidget* widget, bool on);

/// Opens a dialog, and calls `chosen` once the user has chosen a file. The window goes on meanwhile.
void chooseFileToOpen(QWidget* parent, const QString& title, const QString& filter,
                      const std::function<void(const QString&)>& chosen);
/// The same for a file to write, which gets the ending of `suggestion`.
void chooseFileToSave(QWidget* parent, const QString& title, const QString& suggestion,
                      const std::function<void(const QString&)>& chosen);

/// The numbers of a list such as "100, 0, 500". Throws InputError, which names the list as `what`.
[[nodiscard]] std::vector<double> numbersIn(const QString& list, const QString& what);
[[nodiscard]] QString listOf(const std::vector<double>& numbers);

}  // namespace beambench::gui
