// Every setting, from the same schema that checks the command's. A change holds from the next run or engine on.

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "bench/settings/schema.hpp"
#include "db/io/file.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

constexpr const char* kAdvice = "A change holds from the next run on.";

class SettingsView final : public View {
public:
    explicit SettingsView(Session& session) : session_(session) {
        auto* filter = named<QLineEdit>("filter");
        filter->setPlaceholderText("Find a setting");
        connect(filter, &QLineEdit::textChanged, this, [this](const QString& wanted) { showOnly(wanted); });
        auto* open = new QPushButton("Open…");
        connect(open, &QPushButton::clicked, this, [this] { openFile(); });
        auto* save = new QPushButton("Save as…");
        connect(save, &QPushButton::clicked, this, [this] { saveFile(); });
        tree_->setHeaderLabels({"setting", "value", "meaning"});
        tree_->setRootIsDecorated(false);
        tree_->setColumnWidth(0, 250);
        tree_->setColumnWidth(1, 200);
        message_->setWordWrap(true);
        bench::Settings defaults;
        for (const bench::Field& field : fieldsOf(defaults)) {
            addRow(field);
        }
        auto* row = new QHBoxLayout;
        row->addWidget(filter, 1);
        row->addWidget(open);
        row->addWidget(save);
        auto* column = new QVBoxLayout(this);
        column->addLayout(row);
        column->addWidget(tree_, 1);
        column->addWidget(message_);
    }

    // Other views change settings too.
    void draw(const bench::Snapshot& /*now*/) override {
        if (shown_ != session_.request.assignments) {
            attempt([this] { showValues(); });
        }
    }

private:
    [[nodiscard]] bench::Settings current() const {
        return bench::loadSettings(session_.request.settingsFile, session_.request.assignments);
    }

    void attempt(const std::function<void()>& work) {
        try {
            work();
            message_->setText(kAdvice);
            message_->setStyleSheet({});
        } catch (const std::exception& error) {
            message_->setText(text(error.what()).remove("--set "));
            message_->setStyleSheet("background: #B3261E; color: white; padding: 4px");
        }
    }

    void addRow(const bench::Field& field) {
        const QString key = text(field.key);
        auto* item = new QTreeWidgetItem(tree_, {key, {}, text(field.meaning)});
        if (const auto* choice = std::get_if<bench::Choice>(&field.target)) {
            auto* box = named<QComboBox>(key);
            for (const std::string_view name : choice->names) {
                box->addItem(text(name));
            }
            connect(box, &QComboBox::textActivated, this,
                    [this, key](const QString& value) { assign(key, value); });
            tree_->setItemWidget(item, 1, box);
            return;
        }
        auto* edit = named<QLineEdit>(key);
        edit->setToolTip(field.most > field.least ? QString("From %1 to %2").arg(field.least).arg(field.most)
                                                  : QString());
        connect(edit, &QLineEdit::editingFinished, this, [this, key, edit] {
            if (edit->isModified()) {
                assign(key, edit->text());
            }
        });
        tree_->setItemWidget(item, 1, edit);
    }

    /// A value that is refused gives way to the one in force.
    void assign(const QString& key, const QString& value) {
        attempt([&] {
            const std::string assignment = (key + '=' + value).toStdString();
            bench::Settings settings = current();
            showValues();
            applyAssignment(settings, assignment);
            session_.request.assignments.push_back(assignment);
            showValues();
        });
    }

    void showValues() {
        shown_ = session_.request.assignments;
        int row = 0;
        for (const auto& [key, literal] : listSettings(current())) {
            QWidget* editor = tree_->itemWidget(tree_->topLevelItem(row++), 1);
            QString value = text(literal);
            if (value.startsWith('"') && !value.contains('\\')) {
                value = value.mid(1, value.size() - 2);
            }
            if (auto* box = qobject_cast<QComboBox*>(editor)) {
                box->setCurrentText(value);
            } else {
                qobject_cast<QLineEdit*>(editor)->setText(value);
            }
        }
    }

    void showOnly(const QString& wanted) {
        for (int row = 0; row < tree_->topLevelItemCount(); ++row) {
            QTreeWidgetItem* item = tree_->topLevelItem(row);
            item->setHidden(!(item->text(0) + ' ' + item->text(2)).contains(wanted, Qt::CaseInsensitive));
        }
    }

    void openFile() {
        const std::string file = QFileDialog::getOpenFileName(this, "Open settings", {}, "*.toml").toStdString();
        if (!file.empty()) {
            attempt([&] {
                std::ignore = bench::loadSettings(file, {});
                session_.request.settingsFile = file;
                session_.request.assignments.clear();
                showValues();
            });
        }
    }

    void saveFile() {
        const std::string file =
            QFileDialog::getSaveFileName(this, "Save settings", "bench.toml", "*.toml").toStdString();
        if (!file.empty()) {
            attempt([&] {
                const std::string toml = toToml(current());
                db::writeWhole(file, db::Existing::Replace,
                               [&](const auto& draft) { db::writeText(draft, db::Existing::Replace, toml); });
            });
        }
    }

    Session& session_;
    QTreeWidget* tree_ = new QTreeWidget;
    QLabel* message_ = plain(named<QLabel>("settings_message", kAdvice));
    std::optional<std::vector<std::string>> shown_;
};

const bool registered = registerView<SettingsView>(90, "Settings");

}  // namespace
}  // namespace beambench::gui
