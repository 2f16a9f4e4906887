#include "gui/plot.hpp"

#include <array>

namespace beambench::gui {

Plot::Plot(const QString& name, const QString& xLabel, const QString& yLabel) : title_(new QCPTextElement(this)) {
    setObjectName(name);
    setMinimumSize(360, 220);
    setToolTip("Drag to move, scroll to zoom, double-click to fit");
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    // Antialiased or wide lines through thousands of points cost up to a second a frame.
    setNotAntialiasedElements(QCP::aePlottables);
    setPlottingHint(QCP::phFastPolylines);
    xAxis->setLabel(xLabel);
    yAxis->setLabel(yLabel);
    legend->setBrush(QColor(255, 255, 255, 200));
    legend->setBorderPen(Qt::NoPen);

    QFont bold = font();
    bold.setBold(true);
    title_->setFont(bold);
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, title_);

    connect(this, &QCustomPlot::mouseWheel, this, [this] { following_ = false; });
    connect(this, &QCustomPlot::mouseMove, this,
            [this](const QMouseEvent* event) { following_ = following_ && event->buttons() == Qt::NoButton; });
    connect(this, &QCustomPlot::mouseDoubleClick, this, [this] {
        following_ = true;
        refresh();
    });
}

QCPGraph* Plot::addLine(std::size_t index, QCPAxis* valueAxis) {
    // Okabe and Ito's palette.
    constexpr std::array<QRgb, 4> kColours{0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7};
    QCPGraph* line = addGraph(xAxis, valueAxis);
    line->setPen(QColor(kColours.at(index % kColours.size())));
    return line;
}

void Plot::setTitle(const QString& title) {
    title_->setText(title);
}

void Plot::refresh() {
    if (following_) {
        fitAxes();
    }
    replot(rpQueuedReplot);
}

void Plot::fitAxes() {
    rescaleAxes(true);
    yAxis->scaleRange(1.08);
}

}  // namespace beambench::gui
