#pragma once

#include "gui/view.hpp"

class QTreeWidget;

namespace beambench::bench {
struct Field;
}  // namespace beambench::bench

namespace beambench::gui {

/// A form for settings, built from the same schema as the command line's. A change applies from the next run or
/// engine on.
class SettingsForm final : public QWidget {
public:
    /// With no `sections` it shows all settings.
    SettingsForm(Session& session, const QString& name, const QStringList& sections);

    /// Shows the changes that other forms have made.
    void draw();
    void showOnly(const QString& wanted);

private:
    void addRow(const bench::Field& field);
    void assign(const QString& key, const QString& value);
    void showValues();

    Session& session_;
    QTreeWidget* tree_;
    Message* message_;
    std::uint64_t shown_ = 0;  ///< the revision of the settings
};

}  // namespace beambench::gui
