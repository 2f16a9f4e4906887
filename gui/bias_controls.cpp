#include "gui/bias_controls.hpp"

#include <utility>

#include "bench/settings/instrument_settings.hpp"

namespace beambench::gui {

// All controls share one topic, so that a ramp down ends a ramp up from any of them.
BiasControls::BiasControls(Session& session, const QString& prefix, bool narrow)
    : session_(session),
      supply_(explained(named<QComboBox>(prefix + "supply"), "The supply to ramp up")),
      volts_(explained(named<QDoubleSpinBox>(prefix + "volts"), "The voltage to ramp to")),
      ramp_(button(prefix + "ramp", "Ramp there", "Ramp the supply to this voltage, and leave it on",
                   [this] { setBias(volts_->value()); })),
      message_(new Message(prefix + "bias_message")),
      bias_(session, "bias", message_) {
    volts_->setRange(0, bench::kMostBiasVolts);
    volts_->setSuffix(" V");
    connect(supply_, &QComboBox::activated, this, [this] { showWorkingBias(); });
    QPushButton* off = button(prefix + "bias_off", "Ramp down", "Ramp all supplies down, and switch them off",
                              [this] { setBias(std::nullopt); });
    auto* all = new QBoxLayout(narrow ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight, this);
    all->setContentsMargins(0, 0, 0, 0);
    all->addLayout(rowOf({heading("Bias"), supply_, volts_}));
    all->addLayout(rowOf({ramp_, off}));
    all->addWidget(message_, narrow ? 0 : 1);
}

void BiasControls::showWorkingBias() {
    message_->attempt([this] {
        // A real supply starts at 0 V unless the settings give a voltage. Only the built-in one has a default.
        const bench::Settings::Supply supply =
            withOnlySupply(session_.settings.values(), supply_->currentData().toString().toStdString()).supply;
        const double volts = supply.hasVolts() || supply.address.empty() ? supply.biasVolts() : 0;
        if (std::exchange(workingVolts_, volts) != volts) {
            volts_->setValue(volts);
        }
    });
}

void BiasControls::setBias(std::optional<double> volts) {
    message_->tell("ramping…");
    bias_.ask(bench::SetBias{volts, supply_->currentData().toString().toStdString()});
}

bool BiasControls::draw(const bench::Snapshot& now) {
    if (std::exchange(revision_, session_.settings.revision()) != session_.settings.revision()) {
        const QString chosen = supply_->currentText();
        supply_->clear();
        supply_->addItem("usual supply");
        for (const std::string& name : furtherSuppliesOf(session_.settings.values())) {
            supply_->addItem(text(name), text(name));
        }
        supply_->setCurrentText(chosen);
        supply_->setVisible(supply_->count() > 1);
        showWorkingBias();
    }
    const bool hasEnded = bias_.take(now) != nullptr;
    ramp_->setEnabled(!bias_.isWaiting());
    return hasEnded;
}

}  // namespace beambench::gui
