#include "gui/plot.hpp"

#include <array>

namespace beambench::gui {

Plot::Points binCentres(std::span<const std::uint64_t> counts, double firstEdge, double width) {
    Plot::Points bins;
    for (const std::uint64_t count : counts) {
        bins.append({firstEdge + ((static_cast<double>(bins.size()) + 0.5) * width), static_cast<double>(count)});
    }
    return bins;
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
      cursor_(new QCPItemStraightLine(this)) {
    setObjectName(name);
    setMinimumSize(280, 160);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    setToolTip("Drag to move, scroll to zoom, double-click to autoscale; right-click for more");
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
    applyPalette();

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
    // Okabe and Ito's palette.
    constexpr std::array<QRgb, 4> kColours{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7};
    QCPGraph* line = addGraph();
    line->setPen(QColor(kColours.at(colour % kColours.size())));
    line->setName(name);
    if (!name.isEmpty()) {
        line->addToLegend();
        legend->setVisible(true);
    }
    return line;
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
    applyPalette();
    return map_;
}

void Plot::setTitle(const QString& title) {
    title_->setText(title);
}

void Plot::setSubject(const QString& subject) {
    subject_->setText(subject);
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
    cursor_->setVisible(false);
    refresh();
}

void Plot::setLogarithmic(bool on) {
    yAxis->setScaleType(on ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    yAxis->setTicker(on ? QSharedPointer<QCPAxisTicker>(new QCPAxisTickerLog)
                        : QSharedPointer<QCPAxisTicker>::create());
    refresh();
}

void Plot::follow() {
    following_ = true;
    refresh();
}

void Plot::refresh() {
    if (following_) {
        if (whole_) {
            xAxis->setRange(*whole_);
        } else {
            xAxis->rescale(true);
        }
        yAxis->rescale(true);
        const QCPRange range = yAxis->range();
        if (yAxis->scaleType() == QCPAxis::stLogarithmic) {
            yAxis->setRange(range.lower / 1.5, range.upper * 1.5);
        } else if (map_ != nullptr) {
            const QCPRange cells = map_->data()->valueRange();
            const double half = cells.size() / std::max(map_->data()->valueSize() - 1, 1) / 2;
            yAxis->setRange(cells.lower - half, cells.upper + half);
        } else if (std::ranges::any_of(mGraphs, [](const QCPGraph* g) { return !g->data()->isEmpty(); })) {
            bool found = false;
            const bool flat = std::ranges::all_of(mGraphs, [&](const QCPGraph* g) {
                return g->getValueRange(found).upper == 0 && g->getValueRange(found).lower == 0;
            });
            const double upper =
                flat ? 1 : (fromZero_ ? headroom_ * range.upper : range.upper + (0.05 * range.size()));
            yAxis->setRange(fromZero_ || flat ? -0.03 * upper : range.lower - (0.05 * range.size()), upper);
        }
    }
    showPosition();
    if (!visibleRegion().isEmpty()) {
        replot(rpQueuedReplot);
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
    refresh();
}

void Plot::dropReference() {
    while (!references_.isEmpty()) {
        removeGraph(references_.takeLast());
    }
    refresh();
}

QByteArray Plot::asCsv() const {
    const auto number = [](double value) {
        return std::isnan(value) ? QString() : QString::number(value, 'g', 12);
    };
    QString text =
        QString("\"%1\",\"%2\",\"%3\"\n")
            .arg(map_ != nullptr ? map_->colorScale()->label() : "line", xAxis->label(), yAxis->label());
    for (const QCPGraph* line : mGraphs) {
        for (auto point = line->data()->constBegin(); point != line->data()->constEnd(); ++point) {
            text += QString("\"%1\",%2,%3\n").arg(line->name(), number(point->key), number(point->value));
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

bool Plot::exportTo(const QString& file) {
    readout_->setText({});
    if (file.endsWith(".csv", Qt::CaseInsensitive)) {
        QSaveFile out(file);
        return out.open(QIODevice::WriteOnly) && out.write(asCsv()) >= 0 && out.commit();
    }
    return file.endsWith(".pdf", Qt::CaseInsensitive) ? savePdf(file) : savePng(file);
}

void Plot::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu;
    menu.addAction("Autoscale", [this] { follow(); });
    if (map_ == nullptr) {
        const bool logarithmic = yAxis->scaleType() == QCPAxis::stLogarithmic;
        menu.addAction(logarithmic ? "Linear axis" : "Log axis", [=, this] { setLogarithmic(!logarithmic); });
        menu.addAction("Keep as a reference", [this] { keepReference(); });
        menu.addAction("Remove the reference", [this] { dropReference(); })->setEnabled(!references_.isEmpty());
    }
    menu.addAction(cursor_->visible() ? "Remove the cursor" : "Measure from here", [&] {
        cursor_->point1->setCoords(xAxis->pixelToCoord(event->x()), 1);
        cursor_->point2->setCoords(xAxis->pixelToCoord(event->x()), 2);
        cursor_->setVisible(!cursor_->visible());
        refresh();
    });
    menu.addSeparator();
    for (const QString ending : {"png", "pdf", "csv"}) {
        menu.addAction("Export as " + ending.toUpper() + "…", [=, this] {
            QFileDialog dialog(this, "Export", objectName() + '.' + ending, "*." + ending);
            dialog.setAcceptMode(QFileDialog::AcceptSave);
            dialog.setDefaultSuffix(ending);
            if (dialog.exec() == QDialog::Accepted && !exportTo(dialog.selectedFiles().front())) {
                QMessageBox::warning(this, "beambench", "That file cannot be written.");
            }
        });
    }
    menu.exec(event->globalPos());
}

}  // namespace beambench::gui
