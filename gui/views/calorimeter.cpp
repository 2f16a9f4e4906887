// The latest fill: the map of the channels, one of them whole, the islands and the Q-sum.

#include "gui/channel_map.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {
namespace {

class CalorimeterView final : public View {
public:
    explicit CalorimeterView(Session& session) : map_(new ChannelMap(session, message_)) {
        auto* quantity = explained(named<QComboBox>("quantity"), "What the map shows for each channel");
        quantity->addItems({"Rate (hits per fill)", "Mean height of the hits", "Pedestal", "Noise (rms)"});
        connect(quantity, &QComboBox::currentIndexChanged, this,
                [this](int index) { map_->setQuantity(static_cast<ChannelMap::Quantity>(index)); });
        auto* left = new QVBoxLayout;
        left->addWidget(quantity);
        left->addWidget(map_, 1);
        left->addWidget(message_);

        trace_->addLine(0, "samples");
        trace_->addLine(1, "threshold");
        trace_->addLine(2, "islands");
        trace_->addLine(3, "fit");
        trace_->axisRect()->setRangeZoom(Qt::Horizontal);
        trace_->xAxis->setNumberPrecision(8);
        connect(trace_->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
                [this] { drawSamples(); });
        islands_->addLine(0)->setLineStyle(QCPGraph::lsImpulse);
        islands_->startAtZero();
        qSum_->addLine(2);

        auto* grid = new QGridLayout(this);
        grid->addLayout(left, 0, 0);
        grid->addWidget(trace_, 0, 1);
        grid->addWidget(islands_, 1, 0);
        grid->addWidget(qSum_, 1, 1);
        grid->setColumnStretch(0, 2);
        grid->setColumnStretch(1, 3);
        grid->setRowStretch(0, 6);
        grid->setRowStretch(1, 5);
    }

    [[nodiscard]] bool showsFiles() const override { return true; }
    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.isCalorimeter; }

    void record(const bench::Snapshot& now) override {
        map_->followMasks(now);
        message_->setVisible(!message_->text().isEmpty());
    }

    void draw(const bench::Snapshot& now) override {
        if (std::exchange(fill_, now.live) == now.live) {
            return;
        }
        if (!now.run || !now.live) {
            map_->clear();
            for (Plot* plot : {trace_, islands_, qSum_}) {
                plot->clear();
            }
            return;
        }
        sampleUs_ = sampleUsOf(now);
        step_ = now.run->header.scale.step;
        const QString unit = text(now.run->header.scale.unitName());
        pickedStep_ = channelOf(*now.run, fill_->picked.channel).step;
        trace_->yAxis->setLabel(QString("sample − pedestal (%1)").arg(unitOf(*now.run, fill_->picked.channel)));
        islands_->yAxis->setLabel(QString("peak sum (%1)").arg(unit));
        qSum_->yAxis->setLabel(QString("sum in a bin (%1)").arg(unit));
        map_->draw(*now.run);
        const QCPRange whole(0, now.run->header.samples * sampleUs_);
        drawFill();
        drawPicked(whole, channelNameOf(*now.run, fill_->picked.channel));
        for (Plot* plot : {trace_, islands_, qSum_}) {
            plot->setSubject(shownCrateOf(*now.run));
            plot->setWholeRange(whole);
            plot->refresh();
        }
    }

private:
    void drawFill() {
        Plot::Points points;
        for (const bench::LiveFill::Island& island : fill_->islands) {
            points.append({island.firstSample * sampleUs_, step_ * island.height});
        }
        islands_->graph(0)->data()->set(points, true);
        islands_->setTitle(QString("Islands of fill %1: %2").arg(fill_->fill).arg(fill_->islands.size()));
        const double binUs = fill_->sumDecimation * sampleUs_;
        points.clear();
        for (const std::int64_t bin : fill_->qSum) {
            points.append({static_cast<double>(points.size()) * binUs, step_ * static_cast<double>(bin)});
        }
        qSum_->graph(0)->data()->set(points, true);
        qSum_->setTitle(QString("Q-sum, in bins of %1 ns").arg(binUs * 1000));
    }

    void drawPicked(const QCPRange& whole, const QString& name) {
        const bench::LiveFill::Picked& own = fill_->picked;
        const double threshold = pickedStep_ * own.threshold;
        const char* title = own.islandsOnly ? "Channel %1: only its islands were stored" : "Channel %1";
        trace_->setTitle(QString(own.samples.empty() ? "Channel %1 is absent" : title).arg(name));
        trace_->graph(1)->data()->set({{whole.lower, threshold}, {whole.upper, threshold}}, true);
        Plot::Points bars;
        for (const bench::LiveFill::Island& island : fill_->islands) {
            const double end = (island.firstSample + island.length - 1) * sampleUs_;
            bars << QCPGraphData(island.firstSample * sampleUs_, -threshold) << QCPGraphData(end, -threshold)
                 << QCPGraphData(end, NAN);
        }
        trace_->graph(2)->data()->set(bars, true);
        drawSamples();
    }

    void drawSamples() {
        if (!fill_) {
            return;
        }
        const bench::LiveFill::Picked& own = fill_->picked;
        const double samplesInPixel = trace_->xAxis->range().size() / sampleUs_ / trace_->width();
        trace_->graph(0)->data()->set(
            visibleSamples(*trace_, own.samples, sampleUs_, -pickedStep_ * own.pedestal, pickedStep_), true);
        trace_->graph(0)->setScatterStyle(
            {8 * samplesInPixel < 1 ? QCPScatterStyle::ssDisc : QCPScatterStyle::ssNone, 4});
        Plot::Points points;
        for (std::size_t i = 0; samplesInPixel < 1 && i < own.fit.size(); ++i) {
            points.append({own.fit[i].sample * sampleUs_, pickedStep_ * (own.fit[i].value - own.pedestal)});
        }
        trace_->graph(3)->data()->set(points, true);
    }

    Message* message_ = new Message("mask_message");
    ChannelMap* map_;
    Plot* trace_ =
        new Plot("trace", "The picked channel", "time in the fill (µs)", "sample − pedestal (ADC counts)");
    Plot* islands_ = new Plot("islands", "Islands", "time in the fill (µs)", "peak sum (ADC counts)");
    Plot* qSum_ = new Plot("qsum", "Q-sum", "time in the fill (µs)", "sum in a bin (ADC counts)");
    std::shared_ptr<const bench::LiveFill> fill_;
    double sampleUs_ = 1;
    double step_ = 1;        ///< the size of one count, in the source's unit
    double pickedStep_ = 1;  ///< the same for the picked channel
};

const bool calorimeterIsRegistered = registerView<CalorimeterView>(Workspace::Look, 30, "Calorimeter");

}  // namespace
}  // namespace beambench::gui
