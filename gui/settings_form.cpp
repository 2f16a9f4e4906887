#include "gui/settings_form.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QTreeWidget>

#include "bench/settings/schema.hpp"
#include "gui/inquiry.hpp"

namespace beambench::gui {

SettingsForm::SettingsForm(Session& session, const QString& name, const QStringList& sections)
    : session_(session), tree_(new QTreeWidget), message_(new Message(name + "settings_message")) {
    setObjectName(name);
    tree_->setHeaderLabels({"setting", "value", "meaning"});
    tree_->setRootIsDecorated(false);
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
    if (shown_ != std::pair(session_.request.setup.settingsFile, session_.request.setup.assignments)) {
        attempt([this] { showValues(); });
    }
}

void SettingsForm::attempt(const std::function<void()>& work) {
    try {
        work();
        message_->tell("A change applies from the next run on.");
    } catch (const std::exception& error) {
        message_->warn(text(error.what()).remove("--set "));
    }
}

void SettingsForm::addRow(const bench::Field& field) {
    const QString key = text(field.key);
    auto* item = new QTreeWidgetItem(tree_, {key, {}, text(field.meaning)});
    item->setToolTip(2, text(field.meaning));
    if (const auto* choice = std::get_if<bench::Choice>(&field.target)) {
        auto* box = named<QComboBox>(objectName() + key);
        for (const std::string_view name : choice->names) {
            box->addItem(text(name));
        }
        connect(box, &QComboBox::textActivated, this, [this, key](const QString& value) { assign(key, value); });
        tree_->setItemWidget(item, 1, box);
        return;
    }
    auto* edit = named<QLineEdit>(objectName() + key);
    edit->setToolTip(field.most > field.least ? QString("From %1 to %2").arg(field.least).arg(field.most)
                                              : QString());
    connect(edit, &QLineEdit::editingFinished, this, [this, key, edit] {
        if (edit->isModified()) {
            assign(key, edit->text());
        }
    });
    tree_->setItemWidget(item, 1, edit);
}

// A refused value is replaced by the one in force. An accepted value replaces any earlier one, even a bad one.
void SettingsForm::assign(const QString& key, const QString& value) {
    const std::string assignment = (key + '=' + value).toStdString();
    attempt([this] { showValues(); });
    attempt([&] {
        bench::Settings trial;
        applyAssignment(trial, assignment);
        std::erase_if(session_.request.setup.assignments,
                      [&](const std::string& old) { return text(old).section('=', 0, 0).trimmed() == key; });
        session_.request.setup.assignments.push_back(assignment);
        showValues();
    });
}

void SettingsForm::showValues() {
    const bench::RunRequest& request = session_.request;
    shown_ = {request.setup.settingsFile, request.setup.assignments};
    for (const auto& [key, literal] :
         listSettings(bench::loadSettings(request.setup.settingsFile, request.setup.assignments))) {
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
