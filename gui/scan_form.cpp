#include "gui/scan_form.hpp"

#include <fmt/core.h>

#include <QFile>

#include "beambench/errors.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::gui {
namespace {

QString inQuotes(const QString& words) {
    return text(bench::quotedText(words.toStdString()));
}

}  // namespace

ScanForm::ScanForm()
    : setting_(explained(named<QComboBox>("scan_setting"),
                         "The setting to change from point to point. For a name without a dot, such as lead_mm, "
                         "you are asked to set it by hand")),
      values_(textField("scan_values", "-1, -0.5, 0   or   -1:0:0.5",
                        "Its values: a list with commas, or FROM:TO:STEP")),
      events_(explained(named<QSpinBox>("scan_events"), "Each point's run ends after this many events")),
      quantity_(new ExpressionEdit(
          "scan_quantity", "measure",
          "What to measure at each point, such as height(0). Without it, the scan counts events and peaks",
          message_)),
      fits_(explained(named<QCheckBox>("scan_fits", "fit a Gaussian"),
                      "Take the mean of a Gaussian that is fitted at each point, and not that of all entries")),
      bias_(explained(named<QCheckBox>("scan_bias", "bias on"),
                      "Ramp the bias up for the scan, and down at its end. A scan of the bias always does")) {
    setting_->setEditable(true);
    setting_->addItems({"supply.offset_volts", "beam.test_beam_mev", "stage.x.offset_mm", "stage.y.offset_mm",
                        "calo.threshold", "digitizer.trigger_mv"});
    setting_->setMinimumWidth(170);
    events_->setRange(1, 1'000'000'000);
    events_->setValue(200);
    events_->setSuffix(" events");
    events_->setFixedWidth(120);
    quantity_->display("height(0)");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(
        rowOf({new QLabel("Set"), setting_, new QLabel("to"), values_, new QLabel("and take"), events_, bias_}));
    column->addLayout(rowOf({new QLabel("Measure the mean of"), quantity_, fits_}));
    column->addWidget(message_);
}

QString ScanForm::sweepLine() const {
    QStringList key;
    std::ranges::transform(setting_->currentText().trimmed().split('.'), std::back_inserter(key), inQuotes);
    QString values;
    if (values_->text().contains(':')) {
        const std::vector<double> range = numbersIn(values_->text().replace(':', ','), "the values");
        if (range.size() != 3) {
            throw InputError("Write a range of values as FROM:TO:STEP.");
        }
        values = text(fmt::format("{{ from = {}, to = {}, step = {} }}", range[0], range[1], range[2]));
    } else {
        QStringList words;
        for (const QString& word : values_->text().split(',', Qt::SkipEmptyParts)) {
            bool isNumber = false;
            const double number = word.toDouble(&isNumber);
            words << (isNumber ? listOf({number}) : inQuotes(word.trimmed()));
        }
        if (words.isEmpty()) {
            throw InputError("Give the values to scan, such as -1, -0.5, 0.");
        }
        values = '[' + words.join(", ") + ']';
    }
    return QString("%1 = { %2 = %3 }").arg(key.size() > 1 ? "sweep" : "by_hand", key.join('.'), values);
}

std::string ScanForm::toml() const {
    const QString setting = setting_->currentText().trimmed();
    const QString quantity = text(quantity_->expression());
    QStringList lines{
        "version = 1",
        "description = " +
            inQuotes(QString("%1 against %2.").arg(quantity.isEmpty() ? "The counts" : quantity, setting)),
        "",
        "[[step]]",
        R"(name = "scan")",
        QString("run = { events = %1 }").arg(events_->value()),
        sweepLine()};
    if (bias_->isChecked() || setting.startsWith("supply.")) {
        lines << "bias = true";
    }
    if (!quantity.isEmpty()) {
        lines << R"(measure = "histogram")"
              << QString("histogram = { x = %1%2 }")
                     .arg(inQuotes(quantity), fits_->isChecked() ? R"(, fit = "gauss")" : "");
    }
    return lines.join('\n').toStdString() + '\n';
}

std::filesystem::path ScanForm::write(const std::filesystem::path& folder) const {
    const std::string wanted = toml();
    for (int number = 1;; ++number) {
        std::filesystem::path file = folder / fmt::format("my_scan_{}.toml", number);
        QFile old(text(file.string()));
        if (!old.exists()) {
            db::writeText(file, db::Existing::Keep, wanted);
            return file;
        }
        if (old.open(QIODevice::ReadOnly) && old.readAll().toStdString() == wanted) {
            return file;
        }
    }
}

}  // namespace beambench::gui
