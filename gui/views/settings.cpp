// Every setting, and their files.

#include "gui/settings_form.hpp"

namespace beambench::gui {
namespace {

class SettingsView final : public View {
public:
    explicit SettingsView(Session& session) : form_(new SettingsForm(session, {}, {})) {
        QLineEdit* filter =
            textField("filter", "Find a setting", "Lists only the settings whose name or meaning has this text");
        connect(filter, &QLineEdit::textChanged, this, [this](const QString& wanted) { form_->showOnly(wanted); });
        auto* column = new QVBoxLayout(this);
        column->addLayout(
            rowOf({filter,
                   button("undo", "Undo all changes",
                          "Go back to the settings of the set-up's file, or of the server. That also removes the "
                          "histograms that you have added",
                          [&session] { session.settings.resetTo({}); }),
                   button("open", "Open a set-up…", "Open a settings file, with the layout that was saved with it",
                          session.chooseSetUp),
                   button("save", "Save the set-up…",
                          "Write these settings and your histograms to a file that `beambench --settings` takes "
                          "too, and the layout beside it",
                          session.saveSetUp)}));
        column->addWidget(form_, 1);
    }

    void draw(const bench::Snapshot& /*now*/) override { form_->draw(); }

private:
    SettingsForm* form_;
};

const bool settingsIsRegistered = registerView<SettingsView>(Workspace::TakeData, 90, "Settings");

}  // namespace
}  // namespace beambench::gui
