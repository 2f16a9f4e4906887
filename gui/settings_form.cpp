#include "gui/settings_form.hpp"

#include <QComboBox>
#include <QTreeWidget>

#include "bench/settings/schema.hpp"

namespace beambench::gui {

SettingsForm::SettingsForm(Session& session, const QString& name, const QStringList& sections)
    : session_(session), tree_(new QTreeWidget), message_(new Message(name + "settings_message")) {
    setObjectName(name);
    tree_->setHeaderLabels({"setting", "value", "meaning"});
    tree_->setRootIsDecorated(false);
    tree_->setUniformRowHeights(true);
    tree_->setColumnWidth(0, 220);
    tree_->setColumnWidth(1, sections.isEmpty() ? 200 : 110);
    bench::Settings defaults;
    for (const bench::Field& field : fieldsOf(defaults)) {
        if (sections.isEmpty() || sections.contains(text(field.key).section('.', 0, 0))) {
            addRow(field);
        }
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(tree_, 1);
    column->addWidget(message_);
}

void SettingsForm::draw() {
    if (shown_ != session_.settings.revision()) {
        showValues();
    }
}

void SettingsForm::addRow(const bench::Field& field) {
    const QString key = text(field.key);
    auto* item = new QTreeWidgetItem(tree_, {key, {}, text(field.meaning)});
    item->setToolTip(2, text(field.meaning));
    if (const auto* choice = std::get_if<bench::Choice>(&field.target)) {
        auto* box = explained(named<QComboBox>(objectName() + key), text(field.meaning));
        for (const std::string_view name : choice->names) {
            box->addItem(text(name));
        }
        connect(box, &QComboBox::textActivated, this, [this, key](const QString& value) { assign(key, value); });
        tree_->setItemWidget(item, 1, box);
        return;
    }
    const QString range =
        field.most > field.least ? QString(". From %1 to %2").arg(field.least).arg(field.most) : "";
    QLineEdit* edit = textField(objectName() + key, {}, text(field.meaning) + range);
    connect(edit, &QLineEdit::editingFinished, this, [this, key, edit] {
        if (edit->isModified()) {
            assign(key, edit->text());
        }
    });
    tree_->setItemWidget(item, 1, edit);
}

// A refused value is replaced by the one in force.
void SettingsForm::assign(const QString& key, const QString& value) {
    showValues();
    if (message_->attempt([&] { session_.settings.set({(key + '=' + value).toStdString()}); })) {
        showValues();
    }
}

void SettingsForm::showValues() {
    shown_ = session_.settings.revision();
    if (session_.settings.error().empty()) {
        message_->tell("A change applies from the next run on.");
    } else {
        message_->warn(text(session_.settings.error()).remove("--set "));
    }
    for (const auto& [key, literal] : listSettings(session_.settings.values())) {
        QString value = text(literal);
        if (value.startsWith('"') && !value.contains('\\')) {
            value = value.mid(1, value.size() - 2);
        }
        auto* editor =
            tree_->viewport()->findChild<QWidget*>(objectName() + text(key), Qt::FindDirectChildrenOnly);
        if (auto* box = qobject_cast<QComboBox*>(editor)) {
            box->setCurrentText(value);
        } else if (auto* edit = qobject_cast<QLineEdit*>(editor)) {
            edit->setText(value);
        }
    }
}

void SettingsForm::showOnly(const QString& wanted) {
    for (int row = 0; row < tree_->topLevelItemCount(); ++row) {
        QTreeWidgetItem* item = tree_->topLevelItem(row);
        item->setHidden(!(item->text(0) + ' ' + item->text(2)).contains(wanted, Qt::CaseInsensitive));
    }
}

}  // namespace beambench::gui
