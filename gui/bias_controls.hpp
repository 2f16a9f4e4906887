#pragma once

#include <QComboBox>
#include <QDoubleSpinBox>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// Ramps a bias supply up or down.
class BiasControls final : public QWidget {
public:
    /// The object names of its widgets begin with `prefix`. It has its message below it if it is `narrow`.
    BiasControls(Session& session, const QString& prefix, bool narrow);

    /// Returns whether a ramp has just ended.
    bool draw(const bench::Snapshot& now);

private:
    void showWorkingBias();
    void setBias(std::optional<double> volts);

    Session& session_;
    QComboBox* supply_;
    QDoubleSpinBox* volts_;
    QPushButton* ramp_;
    Message* message_;
    Inquiry bias_;
    std::uint64_t revision_ = 0;
    double workingVolts_ = -1;  ///< as the settings last gave it
};

}  // namespace beambench::gui
