#pragma once

#include "bench/settings/analysis_settings.hpp"
#include "gui/histograms/expression_edit.hpp"

namespace beambench::gui {

/// The form for one section [histogram.NAME].
class HistogramEditor final : public QWidget {
public:
    /// `apply` gets the section when the user presses Enter or Apply. It may throw InputError.
    HistogramEditor(Message* message,
                    std::function<void(const std::string& name, const bench::HistogramSettings&)> apply);

    /// It keeps what the user is typing unless the section is another than at the last call.
    void display(const std::string& name, const bench::HistogramSettings& section);
    /// Begins a new histogram, whose expression the user is to type.
    void begin(const std::string& name);
    void offerChannels(const QStringList& channels);

private:
    void fill(const std::string& name, const bench::HistogramSettings& section);
    void submit();

    Message* message_;
    std::function<void(const std::string&, const bench::HistogramSettings&)> apply_;
    QLineEdit* name_;
    ExpressionEdit* x_;
    ExpressionEdit* y_;
    ExpressionEdit* cut_;
    ExpressionEdit* gate_;
    QLineEdit* bins_;
    QLineEdit* yBins_;
    QLineEdit* fitRange_;
    std::pair<std::string, bench::HistogramSettings> displayed_;
    bench::HistogramSettings base_;  ///< gives the settings that have no field here
};

/// The command that counts this histogram in a run, with its words quoted for the shell.
[[nodiscard]] QString commandFor(const bench::HistogramSettings& section, const QString& run);

}  // namespace beambench::gui
