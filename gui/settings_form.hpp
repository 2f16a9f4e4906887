#pragma once

#include "gui/view.hpp"

class QTreeWidget;

namespace beambench::bench {
struct Field;
}  // namespace beambench::bench

namespace beambench::gui {

class Message;

/// Settings, from the same schema that checks the command's. A change holds from the next run or engine on.
class SettingsForm final : public QWidget {
public:
    /// Without sections it has all.
    SettingsForm(Session& session, const QString& name, const QStringList& sections);

    /// Follows the changes that others make.
    void draw();
    void showOnly(const QString& wanted);
    /// Shows what `work` throws.
    void attempt(const std::function<void()>& work);

private:
    void addRow(const bench::Field& field);
    void assign(const QString& key, const QString& value);
    void showValues();

    Session& session_;
    QTreeWidget* tree_;
    Message* message_;
    std::optional<std::pair<std::filesystem::path, std::vector<std::string>>> shown_;
};

}  // namespace beambench::gui
