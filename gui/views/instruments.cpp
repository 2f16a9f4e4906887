// The bias supply's controls, and what the database has of the instruments and the alarms.

#include "gui/bias_controls.hpp"
#include "gui/bias_gauge.hpp"
#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

constexpr int kReadMs = 2000;

class InstrumentsView final : public View {
public:
    explicit InstrumentsView(Session& session)
        : bias_(new BiasControls(session, "", false)),
          readings_(session, "readings", trouble_, columnsOfReadings()),
          alarmsAsked_(session, "alarms", trouble_) {
        for (const auto& [label, hours] :
             {std::pair{"10 minutes", 1.0 / 6}, {"hour", 1}, {"12 hours", 12}, {"week", 168}}) {
            span_->addItem(QString("The last ") + label, hours);
        }
        connect(span_, &QComboBox::activated, this, [this] { readings_.hasten(); });
        auto* grid = new QGridLayout(this);
        QHBoxLayout* controls = rowOf({bias_, span_});
        controls->setStretchFactor(bias_, 1);
        grid->addLayout(controls, 0, 0, 1, 2);
        for (int place = 0; const auto& [name, title, unit] : {std::tuple{"bias_volts", "Bias", "V"},
                                                               {"bias_microamps", "Current", "µA"},
                                                               {"celsius", "Temperature", "°C"}}) {
            Plot* plot = plots_[name] = new Plot(name, title, "time from now (minutes)", unit);
            for (const char* kind : {"real", "emulated"}) {
                plot->addLine(static_cast<std::size_t>(plot->graphCount()), kind)
                    ->setScatterStyle({QCPScatterStyle::ssPlus, 3});
            }
            plot->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignLeft);
            grid->addWidget(plot, 1 + (place / 2), place % 2);
            ++place;
        }
        auto* last = new QVBoxLayout;
        last->addWidget(count_);
        last->addWidget(alarms_, 1);
        last->addWidget(trouble_);
        grid->addLayout(last, 2, 1);
        for (int i = 0; i < 2; ++i) {
            grid->setColumnStretch(i, 1);
            grid->setRowStretch(i + 1, 1);
        }
    }

    void draw(const bench::Snapshot& now) override {
        const double hours = span_->currentData().toDouble();
        if (bias_->draw(now)) {
            readings_.hasten();
        }
        if (readings_.isDue(kReadMs) && !alarmsAsked_.isWaiting()) {
            readings_.ask(bench::ReadInstruments{hours});
            alarmsAsked_.ask(bench::ListAlarms{hours});
        }
        if (const bench::Reply* reply = readings_.take(now)) {
            drawReadings(reply->table, hours, benchTimeOf(now));
        }
        if (const bench::Reply* reply = alarmsAsked_.take(now)) {
            alarms_->display(reply->table);
            count_->setText(QString("Alarms in that time: %1").arg(reply->table.rows.size()));
        }
    }

private:
    void drawReadings(const bench::Table& table, double hours, const QDateTime& now) {
        std::map<std::pair<std::string, bool>, Plot::Points> lines;
        for (const bench::Table::Row& row : table.rows) {
            const QDateTime time =
                QDateTime::fromString(text(std::get<std::string>(table.at(row, "time"))), Qt::ISODateWithMs);
            const double minutes = static_cast<double>(now.msecsTo(time)) / 60000;
            Plot::Points& line =
                lines[{std::get<std::string>(table.at(row, "name")), std::get<bool>(table.at(row, "emulated"))}];
            // No line is drawn across a time without readings.
            if (!line.isEmpty() && minutes - line.back().key > std::max(hours, 1.0)) {
                line.append({minutes, NAN});
            }
            line.append({minutes, numberOf(table.at(row, "value"))});
        }
        for (const auto& [name, plot] : plots_) {
            plot->graph(0)->data()->set(lines[{name, false}], true);
            plot->graph(1)->data()->set(lines[{name, true}], true);
            plot->setWholeRange({-60 * hours, 0});
            plot->refresh();
        }
    }

    QComboBox* span_ = explained(named<QComboBox>("span"), "How far back the plots and the list of alarms go");
    BiasControls* bias_;
    Message* trouble_ = new Message("instruments_message");
    QLabel* count_ = heading("Alarms");
    TableView* alarms_ = new TableView("alarm_history", "The alarms of that time, the newest first");
    std::map<std::string, Plot*> plots_;
    Inquiry readings_;
    Inquiry alarmsAsked_;
};

const bool instrumentsIsRegistered = registerView<InstrumentsView>(Workspace::Commission, 30, "Instruments");

}  // namespace
}  // namespace beambench::gui
