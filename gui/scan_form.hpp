#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QSpinBox>
#include <filesystem>

#include "gui/histograms/expression_edit.hpp"

namespace beambench::gui {

/// The form for a scan of the user's own.
class ScanForm final : public QWidget {
public:
    ScanForm();

    /// Writes the scan as a procedure's file into `folder`, and returns that file. It never replaces another
    /// scan's. Throws InputError.
    [[nodiscard]] std::filesystem::path write(const std::filesystem::path& folder) const;

private:
    [[nodiscard]] QString sweepLine() const;
    [[nodiscard]] std::string toml() const;

    Message* message_ = new Message("scan_form_message");
    QComboBox* setting_;
    QLineEdit* values_;
    QSpinBox* events_;
    ExpressionEdit* quantity_;
    QCheckBox* fits_;
    QCheckBox* bias_;
};

}  // namespace beambench::gui
