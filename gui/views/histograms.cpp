// The histograms of the run or of an open file, and the tools to define, fit, gate and calibrate them.

#include <QClipboard>
#include <QListWidget>
#include <utility>

#include "gui/histograms/earlier_run.hpp"
#include "gui/histograms/edits.hpp"
#include "gui/histograms/energy_panel.hpp"
#include "gui/histograms/histogram_editor.hpp"
#include "gui/histograms/histogram_feed.hpp"
#include "gui/histograms/histogram_plot.hpp"
#include "gui/plot_gestures.hpp"

namespace beambench::gui {
namespace {

using bench::HistogramSettings;

class HistogramsView final : public View {
public:
    explicit HistogramsView(Session& session)
        : session_(session),
          feed_(session, message_),
          editor_(new HistogramEditor(
              message_, [this](const std::string& name, const HistogramSettings& own) { define(name, own); })),
          earlier_(new EarlierRun(session, message_)),
          energies_(new EnergyPanel(session, message_, [this](const QString& channel) { showEnergies(channel); })),
          region_(new RegionDrawing(plot_->map(), [this](const QPolygonF& corners) { gate(corners); })) {
        new RangeDrag(plot_->line(), [this](const QCPRange& range) { takeRange(range); });
        explained(plot_->line(),
                  "Drag across a peak to fit it. Hold Shift to move the plot, scroll to zoom, and double-click to "
                  "autoscale. Right-click for more");
        explained(plot_->map(),
                  "Drag a box, or click the corners of a cut and then the first again, to gate your other "
                  "histograms. Hold Shift to move the plot. Right-click for more");
        connect(names_, &QListWidget::currentTextChanged, this, [this](const QString& name) {
            chosen_ = name.toStdString();
            drawChosen();
        });
        connect(filter_, &QLineEdit::textChanged, this, [this] { listNames(); });
        auto* all = new QHBoxLayout(this);
        all->addWidget(listSide());
        all->addLayout(plotSide(), 1);
        all->addWidget(formSide());
    }

    [[nodiscard]] bool showsFiles() const override { return true; }

    void demonstrate() override {
        message_->attempt([this] { define("my_heights", {.x = "height", .cut = "saturated == 0"}); });
    }

    void record(const bench::Snapshot& now) override {
        feed_.record(now);
        energies_->record(now);
    }

    void draw(const bench::Snapshot& now) override {
        const bool isNew = feed_.follow(now);
        if (isNew && now.run) {
            noteChannels(*now.run);
        }
        if (isNew) {
            listNames();
        }
        if (earlier_->follow(now, section_.second) || isNew) {
            drawChosen();
        }
        if (!now.watchOnly && std::exchange(picked_, shownName_) != shownName_) {
            session_.bench.send(bench::PickHistogram{picked_});
        }
    }

private:
    QWidget* listSide() {
        QPushButton* add =
            button("add_histogram", "Add…", "Add a histogram of a quantity, or of an expression of your own",
                   [this] { offerQuantities(); });
        auto* side = new QWidget;
        auto* column = new QVBoxLayout(side);
        column->setContentsMargins(0, 0, 0, 0);
        column->addLayout(rowOf({add, button("remove_histogram", "Remove", "Remove this histogram of your own",
                                             [this] { remove(); })}));
        column->addWidget(filter_);
        column->addWidget(names_, 1);
        side->setFixedWidth(175);
        return side;
    }

    QLayout* plotSide() {
        shape_->addItem("no fit");
        for (const std::string_view name : fitting::kShapeNames) {
            shape_->addItem("fit " + text(name));
        }
        connect(shape_, &QComboBox::activated, this, [this](int index) {
            edit([index](HistogramSettings& own) {
                own.fit = static_cast<HistogramSettings::Fit>(index);
                own.fitRange.resize(index == 0 ? 0 : own.fitRange.size());
            });
        });
        log_->setCheckable(true);
        calibrate_->setCheckable(true);
        connect(calibrate_, &QPushButton::toggled, energies_, &QWidget::setVisible);
        const std::initializer_list<QWidget*> buttons{
            button("finer", "Finer", "Make the bins half as wide", [this] { rebin(true); }),
            button("coarser", "Coarser", "Make the bins twice as wide", [this] { rebin(false); }),
            log_,
            button("clear_histograms", "Clear", "Empty all histograms of the run. Its file keeps all events",
                   [this] { message_->attempt([this] { feed_.clear(); }); }),
            calibrate_,
            button("histogram_to_logbook", "To the logbook", "Put this plot, with its numbers, into the logbook",
                   [this] { plot_->shown()->putIntoLogbook(); })};
        QHBoxLayout* tools = rowOf({shape_, earlier_});
        for (QWidget* each : buttons) {
            each->setMinimumWidth(50);
            tools->addWidget(each);
        }
        tools->addStretch(1);
        auto* column = new QVBoxLayout;
        column->addLayout(tools);
        column->addWidget(energies_);
        column->addWidget(plot_, 1);
        column->addWidget(message_);
        return column;
    }

    QWidget* formSide() {
        summary_->setAlignment(Qt::AlignTop);
        summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        auto* side = new QWidget;
        auto* column = new QVBoxLayout(side);
        column->setContentsMargins(0, 0, 0, 0);
        column->addWidget(summary_, 1);
        column->addWidget(editor_);
        column->addLayout(rowOf({ungate_, button("copy_command", "Copy as a command",
                                                 "Copy the command that gives this histogram without the window",
                                                 [this] { copyCommand(); })}));
        side->setFixedWidth(285);
        return side;
    }

    void noteChannels(const bench::RunStatus& run) {
        constexpr std::uint32_t kMostOffered = 64;
        QStringList channels;
        for (std::uint32_t c = 0; c < run.header.map.size() && c < kMostOffered; ++c) {
            const std::string label = channelOf(run, c).label;
            const bool isPlain = !label.empty() && label.find('"') == std::string::npos;
            channels << text(isPlain ? '"' + label + '"' : channelKeyOf(run, c));
        }
        if (std::exchange(channels_, channels) != channels) {
            editor_->offerChannels(channels);
        }
        channel_ = text(channelKeyOf(
            run, std::min<std::uint32_t>(
                     session_.channel, static_cast<std::uint32_t>(std::max<qsizetype>(channels.size(), 1) - 1))));
        nextChannel_ =
            channels.size() > 1
                ? text(channelKeyOf(run, (session_.channel + 1) % static_cast<std::uint32_t>(channels.size())))
                : "";
    }

    /// A histogram that the user has chosen stays chosen, even while a new run has not yet filled it.
    void listNames() {
        const QStringList names = feed_.names().filter(filter_->text(), Qt::CaseInsensitive);
        const QSignalBlocker quiet(names_);
        if (std::exchange(listed_, names) != names) {
            names_->clear();
            names_->addItems(names);
        }
        const qsizetype ofChannel =
            feed_.own().empty() ? names.indexOf("height_" + QString(channel_).replace(':', '_')) : 0;
        const qsizetype row =
            names.contains(text(chosen_)) ? names.indexOf(text(chosen_)) : std::max<qsizetype>(ofChannel, 0);
        if (names_->currentRow() != row) {
            names_->setCurrentRow(static_cast<int>(row));
        }
    }

    void drawChosen() {
        shownName_ = listed_.value(names_->currentRow()).toStdString();
        const bench::Histogram* shown = feed_.find(shownName_);
        plot_->display(shown, feed_.subject(), earlier_->histogram(), earlier_->currentText());
        if (shown != nullptr) {
            summary_->setText(summaryOf(*shown));
        } else {
            summary_->setText(
                shownName_.empty()
                    ? "Each channel's spectra appear here during a run, and Add makes a histogram of your own."
                    : "The next run fills it.");
        }
        section_ = {};
        if (const auto own = feed_.editable(shownName_)) {
            section_ = *own;
        }
        editor_->display(section_.first, section_.second);
        energies_->follow(section_.second, feed_.file());
        shape_->setCurrentIndex(static_cast<int>(section_.second.fit));
        log_->setChecked(plot_->shown()->isLogarithmic());
        if (shown != nullptr && shown->y) {
            region_->display(cornersOn(section_.second, feed_.own()));
        }
        ungate_->setEnabled(
            std::ranges::any_of(feed_.own(), [](const auto& own) { return !own.second.gate.empty(); }));
    }

    /// Throws InputError.
    void define(const std::string& name, const HistogramSettings& own) {
        message_->tell({});
        feed_.define({{name, own}});
        chosen_ = name;
        filter_->clear();
    }

    void edit(const std::function<void(HistogramSettings&)>& change) {
        message_->attempt([&] {
            if (section_.first.empty()) {
                throw InputError(
                    "Choose a spectrum, or add a histogram of your own. A processor's cannot be changed.");
            }
            HistogramSettings own = section_.second;
            change(own);
            define(std::string(section_.first), own);
        });
    }

    void rebin(bool finer) {
        if (const bench::Histogram* shown = feed_.find(shownName_)) {
            edit([&](HistogramSettings& own) { own = rebinned(own, *shown, finer); });
        }
    }

    void takeRange(const QCPRange& range) {
        if (calibrate_->isChecked()) {
            energies_->mark(range.center());
        } else if (range.size() > 0) {
            // The ends get no more digits than the mouse can tell apart.
            const double unit = std::pow(10.0, std::floor(std::log10(range.size())) - 2);
            const auto rounded = [&](double end) {
                return QString::number(std::round(end / unit) * unit, 'g', 12).toDouble();
            };
            edit([&](HistogramSettings& own) {
                own.fitRange = {rounded(range.lower), rounded(range.upper)};
                own.fit = static_cast<HistogramSettings::Fit>(std::max(shape_->currentIndex(), 1));
            });
        }
    }

    void gate(const QPolygonF& corners) {
        message_->attempt([&] {
            const Gating gating = gateOthers(feed_.own(), section_, corners);
            QStringList names;
            std::ranges::transform(gating.gated, std::back_inserter(names),
                                   [](const auto& own) { return text(own.first); });
            message_->tell("The cut gates " + names.join(", ") + '.' +
                           (gating.leftOut.isEmpty() ? ""
                                                     : " These count another kind of entry, and are not gated: " +
                                                           gating.leftOut.join(", ")));
            feed_.define(gating.gated);
        });
    }

    void removeGates() {
        bench::HistogramSections all = feed_.own();
        std::ranges::for_each(all, [](auto& own) { own.second.gate.clear(); });
        message_->tell({});
        message_->attempt([&] { feed_.define(all); });
    }

    void remove() {
        const bench::Histogram* shown = feed_.find(shownName_);
        const auto section = shown != nullptr ? sectionOf(*shown) : std::nullopt;
        const std::string name = section ? section->first : shownName_;
        if (!feed_.own().contains(name) || (section && section->second != feed_.own().at(name))) {
            return message_->warn("Only a histogram of your own can be removed.");
        }
        message_->attempt([&] { feed_.define({{name, {.active = bench::Switch::Off}}}); });
    }

    void offerQuantities() {
        auto* menu = named<QMenu>("quantities", this);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        const auto offer = [&](const QString& x, const QString& y = {}) {
            menu->addAction(y.isEmpty() ? x : y + " against " + x, [=, this] {
                message_->attempt([&] {
                    define(freshNameFor(y + ' ' + x, feed_.names()), {.x = x.toStdString(), .y = y.toStdString()});
                });
            });
        };
        const auto of = [](const QString& quantity, const QString& channel) {
            return quantity + '(' + channel + ')';
        };
        for (const char* quantity : {"height", "charge", "time", "width", "tail_fraction", "peaks"}) {
            offer(of(quantity, channel_));
        }
        offer("total_charge");
        menu->addSeparator();
        offer(of("height", channel_), of("charge", channel_));
        offer(of("charge", channel_), of("tail_fraction", channel_));
        if (!nextChannel_.isEmpty()) {
            offer(of("height", channel_), of("height", nextChannel_));
            offer(of("time", nextChannel_) + " - " + of("time", channel_));
        }
        menu->addSeparator();
        menu->addAction("An expression of your own…",
                        [this] { editor_->begin(freshNameFor("histogram", feed_.names())); });
        menu->popup(filter_->mapToGlobal(QPoint()));
    }

    void copyCommand() {
        if (!section_.first.empty()) {
            const QString run =
                feed_.file().empty() ? feed_.subject().section(' ', 1) : text(feed_.file().string());
            const QString command = commandFor(section_.second, run.isEmpty() ? "RUN" : run);
            QGuiApplication::clipboard()->setText(command);
            message_->tell("Copied: " + command.left(400));
        }
    }

    /// Only a count of the run's file takes the new scale.
    void showEnergies(QString channel) {
        chosen_ = "energy_kev_" + channel.replace(':', '_').toStdString();
        calibrate_->setChecked(false);
        feed_.recount();
        session_.openFile(text(feed_.file().string()));
    }

    Session& session_;
    Message* message_ = new Message("histogram_message");
    HistogramFeed feed_;
    QLineEdit* filter_ =
        textField("find_histogram", "Find", "Lists only the histograms whose names have this text");
    QListWidget* names_ = explained(named<QListWidget>("histogram_names"),
                                    "Your own histograms, and then the spectra that each channel has");
    HistogramPlot* plot_ = new HistogramPlot("histogram", "The run's histograms");
    QLabel* summary_ = paragraph("histogram_summary");
    QComboBox* shape_ =
        explained(named<QComboBox>("fit_shape"), "The shape to fit. Drag across the plot to choose its range");
    QPushButton* log_ = button("log_scale", "Log", "Draw the counts on a logarithmic scale",
                               [this] { plot_->shown()->setLogarithmic(log_->isChecked()); });
    QPushButton* calibrate_ =
        button("calibrate", "Calibrate", "Make an energy scale from two lines of this spectrum",
               [this] { message_->tell({}); });
    QPushButton* ungate_ =
        button("remove_gates", "Remove gates", "Take the drawn cut off all histograms", [this] { removeGates(); });
    HistogramEditor* editor_;
    EarlierRun* earlier_;
    EnergyPanel* energies_;
    RegionDrawing* region_;

    QStringList listed_;
    std::string chosen_;     ///< by the user
    std::string shownName_;  ///< the chosen one if it is listed, and otherwise the first
    std::string picked_;     ///< the one that the bench renews often
    std::pair<std::string, HistogramSettings> section_;  ///< as HistogramFeed::editable(), or without a name
    QStringList channels_;
    QString channel_ = "0";  ///< the picked one
    QString nextChannel_;
};

const bool histogramsAreRegistered = registerView<HistogramsView>(Workspace::TakeData, 10, "Histograms");

}  // namespace
}  // namespace beambench::gui
