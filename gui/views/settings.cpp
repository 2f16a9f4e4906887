// Every setting, and their files.

#include "bench/settings/settings.hpp"

#include <QFileDialog>
#include <QLineEdit>

#include "bench/support/user_files.hpp"
#include "db/io/output_file.hpp"
#include "gui/inquiry.hpp"
#include "gui/settings_form.hpp"

namespace beambench::gui {
namespace {

class SettingsView final : public View {
public:
    explicit SettingsView(Session& session) : request_(session.request), form_(new SettingsForm(session, {}, {})) {
        auto* filter = named<QLineEdit>("filter");
        filter->setPlaceholderText("Find a setting");
        connect(filter, &QLineEdit::textChanged, this, [this](const QString& wanted) { form_->showOnly(wanted); });
        auto* column = new QVBoxLayout(this);
        column->addLayout(
            rowOf({filter, button("undo", "Undo all changes", [this] { request_.setup.assignments.clear(); }),
                   button("open", "Open…", [this] { openFile(); }),
                   button("save", "Save as…", [this] { saveFile(); })}));
        column->addWidget(form_, 1);
    }

    void draw(const bench::Snapshot& /*now*/) override { form_->draw(); }

private:
    void openFile() {
        const std::string file = QFileDialog::getOpenFileName(this, "Open settings", {}, "*.toml").toStdString();
        if (!file.empty()) {
            form_->attempt([&] {
                std::ignore = bench::loadSettings(file, {});
                request_.setup.settingsFile = file;
                request_.setup.assignments.clear();
            });
        }
    }

    void saveFile() {
        std::error_code leftToTheDialog;
        std::filesystem::create_directories(bench::usualSettingsFile().parent_path(), leftToTheDialog);
        const std::string file = QFileDialog::getSaveFileName(this, "Save settings",
                                                              text(bench::usualSettingsFile().string()), "*.toml")
                                     .toStdString();
        if (!file.empty()) {
            form_->attempt([&] {
                const std::string toml =
                    toToml(bench::loadSettings(request_.setup.settingsFile, request_.setup.assignments));
                db::writeText(file, db::Existing::Update, toml);
            });
        }
    }

    bench::RunRequest& request_;
    SettingsForm* form_;
};

const bool settingsIsRegistered = registerView<SettingsView>(90, "Settings");

}  // namespace
}  // namespace beambench::gui
