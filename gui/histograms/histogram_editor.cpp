#include "gui/histograms/histogram_editor.hpp"

#include <QFormLayout>
#include <utility>

#include "bench/settings/settings.hpp"

namespace beambench::gui {

HistogramEditor::HistogramEditor(Message* message,
                                 std::function<void(const std::string&, const bench::HistogramSettings&)> apply)
    : message_(message),
      apply_(std::move(apply)),
      name_(textField("histogram_name", {}, "The histogram's name in the settings. Another name makes a copy")),
      x_(new ExpressionEdit("histogram_x", "x", "What to count, such as height(0) or time(1) - time(0)", message)),
      y_(new ExpressionEdit("histogram_y", "y", "A second expression, for a histogram in two dimensions",
                            message)),
      cut_(new ExpressionEdit("histogram_cut", "cut",
                              "A condition that an entry must meet, such as height(1) > 100", message)),
      gate_(new ExpressionEdit("histogram_gate", "gate",
                               "A second condition. A cut that you draw on another histogram goes here", message)),
      bins_(textField("histogram_bins", "from the data",
                      "The number of bins, alone or with the two ends of their range: 100, 0, 500")),
      yBins_(textField("histogram_y_bins", "from the data",
                       "The number of bins of y, alone or with the two ends of their range")),
      fitRange_(textField("histogram_fit_range", "from the data",
                          "The lower and the upper end of the range to fit. You can also drag across the plot")) {
    auto* form = new QFormLayout(this);
    form->setContentsMargins(0, 0, 0, 0);
    form->setVerticalSpacing(3);
    for (const auto& [label, field] :
         std::initializer_list<std::pair<const char*, QLineEdit*>>{{"name", name_},
                                                                   {"x", x_},
                                                                   {"y", y_},
                                                                   {"cut", cut_},
                                                                   {"gate", gate_},
                                                                   {"bins", bins_},
                                                                   {"y bins", yBins_},
                                                                   {"fit range", fitRange_}}) {
        form->addRow(label, field);
        connect(field, &QLineEdit::returnPressed, this, [this] { submit(); });
    }
    form->addRow(button("apply_histogram", "Apply",
                        "Fill the histogram as this form says. Enter in any field does the same",
                        [this] { submit(); }));
}

void HistogramEditor::display(const std::string& name, const bench::HistogramSettings& section) {
    if (const std::pair wanted(name, section); std::exchange(displayed_, wanted) != wanted) {
        fill(name, section);
    }
}

void HistogramEditor::begin(const std::string& name) {
    fill(name, {});
    x_->setFocus();
}

void HistogramEditor::fill(const std::string& name, const bench::HistogramSettings& section) {
    base_ = section;
    name_->setText(text(name));
    x_->display(section.x);
    y_->display(section.y);
    cut_->display(section.cut);
    gate_->display(section.gate);
    bins_->setText(listOf(section.bins));
    yBins_->setText(listOf(section.yBins));
    fitRange_->setText(listOf(section.fitRange));
}

void HistogramEditor::offerChannels(const QStringList& channels) {
    for (ExpressionEdit* field : {x_, y_, cut_, gate_}) {
        field->offerChannels(channels);
    }
}

void HistogramEditor::submit() {
    message_->attempt([this] {
        bench::HistogramSettings own = base_;
        own.x = x_->expression();
        own.y = y_->expression();
        own.cut = cut_->expression();
        own.gate = gate_->expression();
        own.bins = numbersIn(bins_->text(), "bins");
        own.yBins = numbersIn(yBins_->text(), "y bins");
        own.fitRange = numbersIn(fitRange_->text(), "fit range");
        // A title would go on describing the old expressions.
        if (own.x != base_.x || own.y != base_.y || own.cut != base_.cut) {
            own.title.clear();
        }
        if (!own.fitRange.empty() && own.fit == bench::HistogramSettings::Fit::None) {
            own.fit = bench::HistogramSettings::Fit{1};
        }
        apply_(name_->text().trimmed().toLower().toStdString(), own);
    });
}

QString commandFor(const bench::HistogramSettings& section, const QString& run) {
    const auto quoted = [](QString word) { return '\'' + word.replace('\'', "'\\''") + '\''; };
    QString command = "beambench histogram " + quoted(run);
    bench::HistogramSettings own = section;
    bench::HistogramSettings usual;
    const std::vector<bench::Field> usualFields = usual.fields();
    for (std::size_t i = 0; const bench::Field& field : own.fields()) {
        const QString option = " --" + text(field.key).replace('_', '-');
        if (bench::assignmentOf(field) == bench::assignmentOf(usualFields.at(i++))) {
            continue;
        }
        if (const auto* const* words = std::get_if<std::string*>(&field.target)) {
            command += option + '=' + quoted(text(**words));
        } else if (const auto* const* numbers = std::get_if<std::vector<double>*>(&field.target)) {
            command += option + '=' + listOf(**numbers).remove(' ');
        } else if (const auto* choice = std::get_if<bench::Choice>(&field.target)) {
            command += field.key == "per_channel" ? option : option + '=' + text(choice->names.at(*choice->value));
        }
    }
    return command;
}

}  // namespace beambench::gui
