#include "gui/plot.hpp"

#include <QSvgGenerator>
#include <array>

#include "gui/widgets.hpp"

namespace beambench::gui {

Plot::Points binCentres(std::span<const std::uint64_t> counts, double firstEdge, double width) {
    Plot::Points bins;
    for (const std::uint64_t count : counts) {
        bins.append({firstEdge + ((static_cast<double>(bins.size()) + 0.5) * width), static_cast<double>(count)});
    }
    return bins;
}

Plot::Points visibleSamples(const Plot& plot, std::span<const std::int16_t> samples, double period, double zero,
                            double step) {
    const auto indexOf = [&](double time) {
        return static_cast<std::size_t>(std::clamp(time / period, 0.0, static_cast<double>(samples.size())));
    };
    const std::size_t first = indexOf(plot.xAxis->range().lower);
    const std::size_t last = indexOf(plot.xAxis->range().upper + (2 * period));
    const std::size_t stride = ((last - first) / static_cast<std::size_t>(plot.width())) + 1;
    Plot::Points points;
    for (std::size_t at = first; at < last; at += stride) {
        std::int16_t least = INT16_MAX;
        std::int16_t most = INT16_MIN;
        for (const std::int16_t sample : samples.subspan(at, std::min(stride, last - at))) {
            least = std::min(least, sample);
            most = std::max(most, sample);
        }
        points.append({static_cast<double>(at) * period, zero + (step * least)});
        if (stride > 1) {
            points.append({static_cast<double>(at) * period, zero + (step * most)});
        }
    }
    return points;
}

QColor lineColour(std::size_t index) {
    // After Okabe and Ito's palette. Its blue is a little lighter, for the dark theme, and its yellow is left out.
    constexpr std::array<QRgb, 8> kColours{0x1E88D0, 0xD55E00, 0x009E73, 0xCC79A7,
                                           0xE69F00, 0x56B4E9, 0x888888, 0x9467BD};
    return kColours.at(index % kColours.size());
}

QCPColorGradient evenGradient() {
    QCPColorGradient gradient;
    gradient.setColorStops(
        {{0, QColor(0x00, 0x22, 0x4E)}, {0.5, QColor(0x7D, 0x7C, 0x78)}, {1, QColor(0xFE, 0xE8, 0x38)}});
    gradient.setNanHandling(QCPColorGradient::nhTransparent);
    return gradient;
}

Plot::Plot(const QString& name, const QString& title, const QString& xLabel, const QString& yLabel)
    : firstTitle_(title),
      title_(new QCPTextElement(this, title)),
      subject_(new QCPItemText(this)),
      readout_(new QCPItemText(this)),
      cursor_(new QCPItemStraightLine(this)),
      blank_(new QCPItemText(this)) {
    setObjectName(name);
    setMinimumSize(280, 160);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    explained(this,
              "Drag or use the arrow keys to move. Scroll or press + and − to zoom. Double-click or press Home to "
              "autoscale. L switches to a log scale, and B puts the plot into the logbook. Right-click for more.");
    setFocusPolicy(Qt::StrongFocus);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    // Antialiased or wide lines through thousands of points cost up to a second a frame.
    setNotAntialiasedElements(QCP::aePlottables);
    setPlottingHint(QCP::phFastPolylines);
    setAutoAddPlottableToLegend(false);
    xAxis->setLabel(xLabel);
    yAxis->setLabel(yLabel);
    legend->setBorderPen(Qt::NoPen);
    legend->setRowSpacing(-3);

    QFont bold = font();
    bold.setBold(true);
    title_->setFont(bold);
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, title_);
    plotLayout()->setRowSpacing(0);
    QFont small = font();
    small.setPointSizeF(0.85 * small.pointSizeF());
    subject_->setFont(small);
    subject_->setClipToAxisRect(false);
    subject_->position->setType(QCPItemPosition::ptViewportRatio);
    subject_->position->setCoords(0, 1);
    subject_->setPositionAlignment(Qt::AlignLeft | Qt::AlignBottom);
    subject_->setPadding({4, 0, 0, 2});
    subject_->setText({});
    // A line of its own, below the axis's label.
    plotLayout()->setMargins({0, 0, 0, QFontMetrics(small).height() - 3});
    readout_->setLayer("overlay");
    readout_->position->setType(QCPItemPosition::ptAxisRectRatio);
    readout_->position->setCoords(0.01, 0);
    readout_->setPositionAlignment(Qt::AlignLeft | Qt::AlignTop);
    readout_->setText({});
    cursor_->setVisible(false);
    blank_->position->setType(QCPItemPosition::ptAxisRectRatio);
    blank_->position->setCoords(0.5, 0.5);
    blank_->setText("no data");
    blank_->setColor(Qt::gray);
    applyPalette();
    redraw();

    connect(this, &QCustomPlot::mouseWheel, this, [this] { following_ = false; });
    connect(this, &QCustomPlot::mouseMove, this, [this](const QMouseEvent* event) {
        following_ = following_ && event->buttons() == Qt::NoButton;
        mouse_ = event->position();
        showPosition();
        layer("overlay")->replot();
    });
    connect(this, &QCustomPlot::mouseDoubleClick, this, [this] { follow(); });
}

void Plot::applyPalette() {
    const QColor ink = palette().color(QPalette::Text);
    QColor paper = palette().color(QPalette::Base);
    setBackground(paper);
    QList<QCPAxis*> axes{xAxis, yAxis};
    if (map_ != nullptr) {
        axes.append(map_->colorScale()->axis());
        // The gradient's darkest blue cannot be told from a dark background.
        QCPColorGradient gradient = evenGradient();
        if (paper.lightness() < ink.lightness()) {
            gradient.setColorStopAt(0, QColor(0x3B, 0x6F, 0xB6));
        }
        map_->setGradient(gradient);
    }
    for (QCPAxis* axis : axes) {
        axis->setBasePen(ink);
        axis->setTickPen(ink);
        axis->setSubTickPen(ink);
        axis->setLabelColor(ink);
        axis->setTickLabelColor(ink);
        axis->grid()->setPen(QPen(QColor(128, 128, 128, 70), 0));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    title_->setTextColor(ink);
    subject_->setColor(ink);
    readout_->setColor(ink);
    cursor_->setPen(QPen(ink, 0, Qt::DashLine));
    legend->setTextColor(ink);
    paper.setAlpha(200);
    legend->setBrush(paper);
    readout_->setBrush(paper);
}

void Plot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        applyPalette();
        replot(rpQueuedReplot);
    }
    QCustomPlot::changeEvent(event);
}

QCPGraph* Plot::addLine(std::size_t colour, const QString& name) {
    QCPGraph* line = addGraph();
    line->setPen(lineColour(colour));
    line->setName(name);
    if (!name.isEmpty()) {
        line->addToLegend();
        legend->setVisible(true);
    }
    return line;
}

QCPErrorBars* Plot::addDotsWithErrors(std::size_t colour, const QString& name) {
    QCPGraph* dots = addLine(colour, name);
    dots->setLineStyle(QCPGraph::lsNone);
    dots->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 7));
    auto* bars = new QCPErrorBars(xAxis, yAxis);
    bars->setDataPlottable(dots);
    bars->setPen(dots->pen());
    return bars;
}

QCPColorMap* Plot::addMap(const QString& valueLabel) {
    auto* scale = new QCPColorScale(this);
    plotLayout()->addElement(1, 1, scale);
    auto* margins = new QCPMarginGroup(this);
    axisRect()->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    scale->setMarginGroup(QCP::msTop | QCP::msBottom, margins);
    scale->setLabel(valueLabel);
    scale->setBarWidth(10);
    map_ = new QCPColorMap(xAxis, yAxis);
    map_->setColorScale(scale);
    map_->setInterpolate(false);
    map_->data()->fill(NAN);
    applyPalette();
    redraw();
    return map_;
}

void Plot::setTitle(const QString& title) {
    title_->setText(title);
}

void Plot::setSubject(const QString& subject) {
    subject_->setText(subject);
}

QString Plot::description() const {
    const QString about = subject().isEmpty() ? title_->text() : QString("%1 (%2)").arg(title_->text(), subject());
    return caption_.isEmpty() ? about : about + '\n' + caption_;
}

void Plot::showTimesAs(const QString& format) {
    const auto ticker = QSharedPointer<QCPAxisTickerDateTime>::create();
    ticker->setDateTimeSpec(Qt::UTC);
    ticker->setDateTimeFormat(format);
    ticker->setTickCount(4);
    xAxis->setTicker(ticker);
}

void Plot::clear() {
    for (QCPGraph* line : mGraphs) {
        if (!references_.contains(line)) {
            line->data()->clear();
        }
    }
    if (map_ != nullptr) {
        map_->data()->fill(NAN);
    }
    setTitle(firstTitle_);
    setSubject({});
    caption_.clear();
    cursor_->setVisible(false);
    mapIsFilled_ = false;
    steadyRange_.reset();
    redraw();
}

void Plot::setLogarithmic(bool on) {
    const QCPAxis::ScaleType type = on ? QCPAxis::stLogarithmic : QCPAxis::stLinear;
    if (map_ != nullptr) {
        map_->setDataScaleType(type);
    } else {
        yAxis->setScaleType(type);
    }
    (map_ != nullptr ? map_->colorScale()->axis() : yAxis)
        ->setTicker(on ? QSharedPointer<QCPAxisTicker>(new QCPAxisTickerLog)
                       : QSharedPointer<QCPAxisTicker>::create());
    redraw();
}

bool Plot::isLogarithmic() const {
    return (map_ != nullptr ? map_->dataScaleType() : yAxis->scaleType()) == QCPAxis::stLogarithmic;
}

void Plot::follow() {
    following_ = true;
    steadyRange_.reset();
    redraw();
}

void Plot::refresh() {
    mapIsFilled_ = map_ != nullptr;
    redraw();
}

void Plot::scaleValues() {
    yAxis->rescale(true);
    QCPRange range = yAxis->range();
    if (yAxis->scaleType() == QCPAxis::stLogarithmic) {
        yAxis->setRange(range.lower / 1.5, range.upper * 1.5);
        return;
    }
    if (map_ != nullptr) {
        const QCPRange cells = map_->data()->valueRange();
        const double half = cells.size() / std::max(map_->data()->valueSize() - 1, 1) / 2;
        yAxis->setRange(cells.lower - half, cells.upper + half);
        return;
    }
    if (steadyLevels_) {
        std::ranges::for_each(*steadyLevels_, [&](double level) { range.expand(level); });
        steadyRange_ = range = range.expanded(steadyRange_.value_or(range));
    }
    bool found = false;
    const bool flat = !steadyLevels_ && std::ranges::all_of(mGraphs, [&](const QCPGraph* g) {
        return g->getValueRange(found).upper == 0 && g->getValueRange(found).lower == 0;
    });
    const double top = fromZero_ ? headroom_ * range.upper : range.upper + (0.05 * range.size());
    const double upper = flat ? 1 : top;
    yAxis->setRange(fromZero_ || flat ? -0.03 * upper : range.lower - (0.05 * range.size()), upper);
}

void Plot::redraw() {
    const bool hasData =
        mapIsFilled_ || std::ranges::any_of(mGraphs, [](const QCPGraph* g) { return !g->data()->isEmpty(); });
    blank_->setVisible(!hasData);
    for (QCPAxis* axis : {xAxis, yAxis, map_ != nullptr ? map_->colorScale()->axis() : yAxis}) {
        axis->setTickLabels(hasData);
    }
    if (following_ && whole_) {
        xAxis->setRange(*whole_);
    } else if (following_) {
        xAxis->rescale(true);
    }
    if (following_ && hasData) {
        scaleValues();
    }
    showPosition();
    if (!visibleRegion().isEmpty()) {
        replot(rpQueuedReplot);
    }
}

void Plot::keyPressEvent(QKeyEvent* event) {
    const auto move = [this](QCPAxis* axis, double share, double zoom) {
        following_ = false;
        axis->moveRange(axis->scaleType() == QCPAxis::stLinear ? share * axis->range().size()
                                                               : std::exp(4 * share));
        axis->scaleRange(zoom);
        redraw();
    };
    switch (event->key()) {
        case Qt::Key_Left:
        case Qt::Key_Right:
            return move(xAxis, event->key() == Qt::Key_Left ? -0.1 : 0.1, 1);
        case Qt::Key_Down:
        case Qt::Key_Up:
            return move(yAxis, event->key() == Qt::Key_Down ? -0.1 : 0.1, 1);
        case Qt::Key_Plus:
        case Qt::Key_Minus:
            return move(xAxis, 0, event->key() == Qt::Key_Plus ? 0.8 : 1.25);
        case Qt::Key_Home:
            return follow();
        case Qt::Key_L:
            return setLogarithmic(!isLogarithmic());
        case Qt::Key_B:
            return putIntoLogbook();
        default:
            QCustomPlot::keyPressEvent(event);
    }
}

void Plot::leaveEvent(QEvent* event) {
    mouse_.reset();
    showPosition();
    layer("overlay")->replot();
    QCustomPlot::leaveEvent(event);
}

void Plot::showPosition() {
    if (!mouse_ || !axisRect()->rect().contains(mouse_->toPoint())) {
        readout_->setText({});
        return;
    }
    const QPointF pixel = *mouse_;
    const double x = xAxis->pixelToCoord(pixel.x());
    QString text = QString("%1, %2").arg(x, 0, 'g', 7).arg(yAxis->pixelToCoord(pixel.y()), 0, 'g', 5);
    if (cursor_->visible()) {
        text += QString("; %1 from the cursor").arg(x - cursor_->point1->key(), 0, 'g', 5);
    }
    readout_->setText(text);
}

void Plot::keepReference() {
    dropReference();
    for (int i = 0, count = graphCount(); i < count; ++i) {
        QCPGraph* copy = references_.emplace_back(addGraph());
        copy->data()->set(*graph(i)->data());
        copy->setName("reference " + graph(i)->name());
        copy->setLineStyle(graph(i)->lineStyle());
        copy->setScatterStyle(graph(i)->scatterStyle());
        copy->setPen(QColor(Qt::gray));
        copy->setLayer("grid");
    }
    redraw();
}

void Plot::dropReference() {
    while (!references_.isEmpty()) {
        removeGraph(references_.takeLast());
    }
    redraw();
}

QByteArray Plot::asCsv() const {
    const auto number = [](double value) {
        return std::isnan(value) ? QString() : QString::number(value, 'g', 12);
    };
    // A spreadsheet would run a text that starts like a formula.
    const auto quoted = [](QString words) {
        const bool isLikeFormula = !words.isEmpty() && QString("=+-@").contains(words.front());
        return (isLikeFormula ? "\"'" : "\"") + words.replace('"', "\"\"") + '"';
    };
    QString text = QString("%1,%2,%3\n")
                       .arg(quoted(map_ != nullptr ? map_->colorScale()->label() : "line"), quoted(xAxis->label()),
                            quoted(yAxis->label()));
    for (const QCPGraph* line : mGraphs) {
        for (auto point = line->data()->constBegin(); point != line->data()->constEnd(); ++point) {
            text += QString("%1,%2,%3\n").arg(quoted(line->name()), number(point->key), number(point->value));
        }
    }
    for (int cell = 0; map_ != nullptr && cell < map_->data()->keySize() * map_->data()->valueSize(); ++cell) {
        const auto [row, column] = std::div(cell, map_->data()->keySize());
        double x = 0;
        double y = 0;
        map_->data()->cellToCoord(column, row, &x, &y);
        text += QString("%1,%2,%3\n").arg(number(map_->data()->cell(column, row)), number(x), number(y));
    }
    return text.toUtf8();
}

QByteArray Plot::asPng() {
    readout_->setText({});
    QBuffer bytes;
    toPixmap().save(&bytes, "PNG");
    return bytes.data();
}

bool Plot::exportTo(const QString& file) {
    readout_->setText({});
    if (file.endsWith(".pdf", Qt::CaseInsensitive)) {
        return savePdf(file);
    }
    QBuffer bytes;
    if (file.endsWith(".svg", Qt::CaseInsensitive)) {
        QSvgGenerator svg;
        svg.setOutputDevice(&bytes);
        svg.setSize(size());
        svg.setViewBox(rect());
        svg.setResolution(logicalDpiX());
        QCPPainter painter(&svg);
        painter.setMode(QCPPainter::pmVectorized);
        toPainter(&painter);
    } else {
        bytes.setData(file.endsWith(".csv", Qt::CaseInsensitive) ? asCsv() : asPng());
    }
    QSaveFile out(file);
    return out.open(QIODevice::WriteOnly) && out.write(bytes.data()) >= 0 && out.commit();
}

void Plot::putIntoLogbook() {
    for (QWidget* around = parentWidget(); around != nullptr; around = around->parentWidget()) {
        if (auto* keeper = dynamic_cast<PlotKeeper*>(around)) {
            keeper->keep(*this);
        }
    }
}

void Plot::chooseExport(const QString& ending) {
    chooseFileToSave(this, "Export the plot", objectName() + '.' + ending, [this](const QString& file) {
        if (!exportTo(file)) {
            QMessageBox::warning(this, "beambench", "That file cannot be written.");
        }
    });
}

void Plot::contextMenuEvent(QContextMenuEvent* event) {
    auto* menu = named<QMenu>("plot_menu", this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction("Autoscale\tHome", [this] { follow(); });
    menu->addAction(isLogarithmic() ? "Linear scale\tL" : "Log scale\tL",
                    [this] { setLogarithmic(!isLogarithmic()); });
    if (map_ == nullptr) {
        menu->addAction("Keep as a reference", [this] { keepReference(); });
        menu->addAction("Remove the reference", [this] { dropReference(); })->setEnabled(!references_.isEmpty());
    }
    menu->addAction(cursor_->visible() ? "Remove the cursor" : "Measure from here",
                    [this, x = xAxis->pixelToCoord(event->x())] {
                        cursor_->point1->setCoords(x, 1);
                        cursor_->point2->setCoords(x, 2);
                        cursor_->setVisible(!cursor_->visible());
                        redraw();
                    });
    menu->addSeparator();
    menu->addAction("Put into the logbook\tB", [this] { putIntoLogbook(); });
    for (const QString ending : {"svg", "png", "pdf", "csv"}) {
        menu->addAction("Export as " + ending.toUpper() + "…", [this, ending] { chooseExport(ending); });
    }
    menu->popup(event->globalPos());
}

}  // namespace beambench::gui
