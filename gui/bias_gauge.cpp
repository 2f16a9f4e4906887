#include "gui/bias_gauge.hpp"

#include <cmath>

namespace beambench::gui {
namespace {

/// Such as "bias 67.5 V, 1 s ago (REAL supply)". An old reading is not shown as the present value.
QString gaugeText(const db::Reading& reading, const QDateTime& now, const QString& quantity, const QString& unit,
                  const QString& device) {
    if (reading.time.empty()) {
        return quantity + " not known";
    }
    const double rounded = std::abs(reading.value) < 0.05 ? 0 : reading.value;  // never "-0.0"
    return QString(!isPresent(reading, now) ? "%1 not known: it was %2 %3, %4 (%5 %6)" : "%1 %2 %3, %4 (%5 %6)")
        .arg(quantity, QString::number(rounded, 'f', 1), unit, ageOf(reading, now),
             reading.emulated ? "EMULATED" : "REAL", device);
}

}  // namespace

std::vector<NeededColumn> columnsOfReadings() {
    return {columnOf<std::string>("time"), columnOf<std::string>("name"), columnOf<double>("value"),
            columnOf<bool>("emulated")};
}

BiasGauge::BiasGauge(Session& session)
    : session_(session),
      bias_(bold(plain(named<QLabel>("bias_now")))),
      temperature_(plain(named<QLabel>("temperature_now"))),
      trouble_(new Message("gauge_message")),
      readings_(session, "gauge", trouble_, columnsOfReadings()) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    for (QLabel* label : std::initializer_list<QLabel*>{bias_, temperature_, trouble_}) {
        column->addWidget(label);
    }
    trouble_->hide();
}

void BiasGauge::draw(const bench::Snapshot& now) {
    constexpr int kAskMs = 2000;
    constexpr double kHours = 1.0 / 60;
    const QDateTime time = benchTimeOf(now);
    if (const bench::Reply* reply = readings_.take(now)) {
        const bench::Table& table = reply->table;
        for (const bench::Table::Row& row : table.rows) {
            session_.readings.keepIfNewer(
                {std::get<std::string>(table.at(row, "time")), std::get<std::string>(table.at(row, "name")),
                 numberOf(table.at(row, "value")), std::get<bool>(table.at(row, "emulated"))},
                time);
        }
    }
    if (readings_.isDue(kAskMs)) {
        readings_.ask(bench::ReadInstruments{kHours});
    }
    if (now.run) {
        for (const db::Reading& reading : now.run->readings) {
            session_.readings.keepIfNewer(reading, time);
        }
    }

    bias_->setText(gaugeText(session_.readings.of("bias_volts", time), time, "bias", "V", "supply"));
    temperature_->setText(gaugeText(session_.readings.of("celsius", time), time, "temperature", "°C", "meter"));
    setToolTip(trouble_->text().isEmpty()
                   ? "While the built-in supply is off, an emulated crate has its nominal gain"
                   : "<p>" + trouble_->text().toHtmlEscaped());
}

}  // namespace beambench::gui
