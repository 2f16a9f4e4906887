#include "gui/bias_gauge.hpp"

#include <cmath>

namespace beambench::gui {
namespace {

qint64 secondsSince(const db::Reading& reading, const QDateTime& now) {
    return QDateTime::fromString(text(reading.time), Qt::ISODateWithMs).secsTo(now);
}

/// A reading from the future was dated by a clock that has been set back since.
bool isPresent(const db::Reading& reading, const QDateTime& now) {
    constexpr qint64 kPresentSeconds = 10;
    return !reading.time.empty() && std::abs(secondsSince(reading, now)) <= kPresentSeconds;
}

QString ageText(qint64 seconds) {
    if (seconds < 120) {
        return QString("%1 s ago").arg(seconds);
    }
    return seconds < 7200 ? QString("%1 min ago").arg(seconds / 60) : QString("%1 h ago").arg(seconds / 3600);
}

/// Such as "bias 67.5 V, 1 s ago (REAL supply)". An old reading is not shown as the present value.
QString gaugeText(const db::Reading& reading, const QDateTime& now, const QString& quantity, const QString& unit,
                  const QString& device) {
    if (reading.time.empty()) {
        return quantity + " not known";
    }
    const qint64 seconds = std::max<qint64>(secondsSince(reading, now), 0);
    const double rounded = std::abs(reading.value) < 0.05 ? 0 : reading.value;  // never "-0.0"
    return QString(!isPresent(reading, now) ? "%1 not known: it was %2 %3, %4 (%5 %6)" : "%1 %2 %3, %4 (%5 %6)")
        .arg(quantity, QString::number(rounded, 'f', 1), unit, ageText(seconds),
             reading.emulated ? "EMULATED" : "REAL", device);
}

}  // namespace

std::vector<NeededColumn> columnsOfReadings() {
    return {columnOf<std::string>("time"), columnOf<std::string>("name"), columnOf<double>("value"),
            columnOf<bool>("emulated")};
}

BiasGauge::BiasGauge(Session& session)
    : bias_(bold(plain(named<QLabel>("bias_now")))),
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

void BiasGauge::keepIfNewer(const db::Reading& reading, const QDateTime& now) {
    db::Reading& kept = latest_[{reading.name, reading.emulated}];
    if (reading.time > kept.time || (isPresent(reading, now) && !isPresent(kept, now))) {
        kept = reading;
    }
}

/// An emulated bench may share the database, and must not hide a real instrument.
const db::Reading& BiasGauge::shown(const std::string& name, const QDateTime& now) {
    const db::Reading& real = latest_[{name, false}];
    const db::Reading& emulated = latest_[{name, true}];
    return isPresent(real, now) || real.time > emulated.time ? real : emulated;
}

void BiasGauge::take(const bench::Table& readings, const QDateTime& now) {
    for (const bench::Table::Row& row : readings.rows) {
        keepIfNewer(
            {std::get<std::string>(readings.at(row, "time")), std::get<std::string>(readings.at(row, "name")),
             numberOf(readings.at(row, "value")), std::get<bool>(readings.at(row, "emulated"))},
            now);
    }
}

void BiasGauge::draw(const bench::Snapshot& now) {
    constexpr int kAskMs = 2000;
    constexpr double kHours = 1.0 / 60;
    const QDateTime time = benchTimeOf(now);
    if (const bench::Reply* reply = readings_.take(now)) {
        take(reply->table, time);
    }
    if (!readings_.isWaiting() && (!sinceAsked_.isValid() || sinceAsked_.hasExpired(kAskMs))) {
        readings_.ask(bench::ReadInstruments{kHours});
        sinceAsked_.start();
    }
    if (now.run) {
        for (const db::Reading& reading : now.run->readings) {
            keepIfNewer(reading, time);
        }
    }

    bias_->setText(gaugeText(shown("bias_volts", time), time, "bias", "V", "supply"));
    temperature_->setText(gaugeText(shown("celsius", time), time, "temperature", "°C", "meter"));
    setToolTip(trouble_->text().isEmpty()
                   ? "While the built-in supply is off, an emulated crate has its nominal gain"
                   : "<p>" + trouble_->text().toHtmlEscaped());
}

}  // namespace beambench::gui
