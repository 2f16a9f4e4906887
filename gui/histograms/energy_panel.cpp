#include "gui/histograms/energy_panel.hpp"

#include <QRegularExpression>

#include "beambench/errors.hpp"

namespace beambench::gui {

EnergyPanel::EnergyPanel(Session& session, Message* message, std::function<void(const QString&)> stored)
    : message_(message), stored_(std::move(stored)), calibrating_(session, "energy", message) {
    QHBoxLayout* row = rowOf({new QLabel("Click on two lines.")});
    for (std::size_t line = 0; line < places_.size(); ++line) {
        places_.at(line) = textField(QString("line_%1_place").arg(line + 1), "place",
                                     "About where the line is. A click on the plot fills it in");
        energies_.at(line) = textField(QString("line_%1_energy").arg(line + 1), "energy",
                                       "The line's known energy in keV, or with the ending MeV");
        connect(energies_.at(line), &QLineEdit::returnPressed, this, [this] { store(); });
        row->addLayout(rowOf({new QLabel(line == 0 ? "The one at" : "and that at"), places_.at(line),
                              new QLabel("is"), energies_.at(line), new QLabel("keV")}));
    }
    row->addWidget(button("store_scale", "Store the scale",
                          "Fit both lines, and store the energy scale through them as a calibration",
                          [this] { store(); }));
    setLayout(row);
    hide();
}

void EnergyPanel::follow(const bench::HistogramSettings& spectrum, const std::filesystem::path& file) {
    spectrum_ = spectrum;
    file_ = file;
}

void EnergyPanel::mark(double place) {
    places_.at(next_)->setText(QString::number(place, 'g', 5));
    energies_.at(next_)->setFocus();
    next_ = 1 - next_;
}

void EnergyPanel::store() {
    message_->attempt([this] {
        const QRegularExpressionMatch x =
            QRegularExpression(R"re(^(height|charge)(?:\(\s*"?(.+?)"?\s*\))?$)re").match(text(spectrum_.x));
        if (!x.hasMatch() || !spectrum_.y.empty()) {
            throw InputError("Only a spectrum of one channel's heights or charges can be calibrated.");
        }
        if (file_.empty()) {
            throw InputError("Stop the run first. The scale is made from its file.");
        }
        const QRegularExpressionMatch cut =
            QRegularExpression(R"(^(?:crate == (\d+) && )?channel == (\d+))").match(text(spectrum_.cut));
        const QString ofCut = (cut.captured(1).isEmpty() ? "" : cut.captured(1) + ':') + cut.captured(2);
        channel_ = x.captured(2).isEmpty() ? ofCut : x.captured(2);
        bench::CalibrateEnergy lines{file_, channel_.toStdString(), x.captured(1).toStdString(), spectrum_.bins};
        for (std::size_t line = 0; line < places_.size(); ++line) {
            const std::vector<double> place = numbersIn(places_.at(line)->text(), "a line's place");
            if (place.size() != 1 || energies_.at(line)->text().trimmed().isEmpty()) {
                throw InputError("Each of the two lines needs its place and its energy.");
            }
            lines.near.push_back(place.front());
            lines.energies.push_back(energies_.at(line)->text().toStdString());
        }
        calibrating_.ask(lines);
    });
}

void EnergyPanel::record(const bench::Snapshot& now) {
    if (const bench::Reply* reply = calibrating_.take(now); reply != nullptr && reply->error.empty()) {
        stored_(channel_.isEmpty() ? "0" : channel_);
    }
}

}  // namespace beambench::gui
