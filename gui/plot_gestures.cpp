#include "gui/plot_gestures.hpp"

#include <utility>

namespace beambench::gui {
namespace {

/// A press this near to a line grabs it, and a drag this short is a click.
constexpr double kNearPixels = 6;

/// Null for any other event.
const QMouseEvent* asMouseEvent(const QEvent* event) {
    return dynamic_cast<const QMouseEvent*>(event);
}

bool beginsGesture(const QMouseEvent& event, const Plot& plot) {
    return event.type() == QEvent::MouseButtonPress && event.button() == Qt::LeftButton &&
           event.modifiers() == Qt::NoModifier && plot.axisRect()->rect().contains(event.position().toPoint());
}

}  // namespace

DragLine::DragLine(Plot* plot, Qt::Orientation direction, std::size_t colour, double labelPlace,
                   std::function<void(double)> moved)
    : QObject(plot),
      plot_(plot),
      isHorizontal_(direction == Qt::Horizontal),
      labelPlace_(labelPlace),
      moved_(std::move(moved)),
      line_(new QCPItemStraightLine(plot)),
      label_(new QCPItemText(plot)) {
    line_->setPen(QPen(lineColour(colour), 2, Qt::DashLine));
    line_->setAntialiased(false);
    label_->setLayer("legend");
    label_->setColor(Qt::black);
    label_->setBrush(lineColour(colour).lighter(135));
    label_->setPadding({3, 0, 3, 0});
    label_->setClipToAxisRect(false);
    if (isHorizontal_) {
        label_->position->setTypeX(QCPItemPosition::ptAxisRectRatio);
        label_->setPositionAlignment(Qt::AlignRight | Qt::AlignVCenter);
    } else {
        label_->position->setTypeY(QCPItemPosition::ptAxisRectRatio);
    }
    place(std::nullopt, {});
    plot->installEventFilter(this);
}

void DragLine::place(std::optional<double> value, const QString& label) {
    if (!isHeld_) {
        line_->setVisible(value.has_value());
        label_->setVisible(value.has_value());
        label_->setText(label);
        moveTo(value.value_or(0));
    }
}

void DragLine::moveTo(double value) {
    value_ = value;
    const auto at = [&](double along) { return isHorizontal_ ? QPointF(along, value) : QPointF(value, along); };
    line_->point1->setCoords(at(1));
    line_->point2->setCoords(at(2));
    label_->position->setCoords(at(labelPlace_));
}

bool DragLine::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QMouseEvent* mouse = asMouseEvent(event);
    if (mouse == nullptr || !line_->visible()) {
        return false;
    }
    const double pixel = isHorizontal_ ? mouse->position().y() : mouse->position().x();
    if (!isHeld_) {
        const bool isNear = std::abs(pixel - axis().coordToPixel(value_)) <= kNearPixels;
        if (std::exchange(isUnderMouse_, isNear) != isNear) {
            const Qt::CursorShape arrows = isHorizontal_ ? Qt::SizeVerCursor : Qt::SizeHorCursor;
            plot_->setCursor(isNear ? arrows : Qt::ArrowCursor);
        }
        isHeld_ = isNear && beginsGesture(*mouse, *plot_);
        heldAt_ = value_;
        return isHeld_;
    }
    if (mouse->type() == QEvent::MouseMove) {
        moveTo(axis().pixelToCoord(pixel));
        plot_->replot(QCustomPlot::rpQueuedReplot);
    } else if (mouse->type() == QEvent::MouseButtonRelease) {
        isHeld_ = false;
        if (value_ != heldAt_) {
            moved_(value_);
        }
    }
    return true;
}

RangeDrag::RangeDrag(Plot* plot, std::function<void(const QCPRange&)> chosen)
    : QObject(plot), plot_(plot), chosen_(std::move(chosen)), band_(new QCPItemRect(plot)) {
    band_->setPen(Qt::NoPen);
    band_->setBrush(QColor(213, 94, 0, 60));
    band_->topLeft->setTypeY(QCPItemPosition::ptAxisRectRatio);
    band_->bottomRight->setTypeY(QCPItemPosition::ptAxisRectRatio);
    band_->setVisible(false);
    plot->installEventFilter(this);
}

bool RangeDrag::eventFilter(QObject* /*watched*/, QEvent* event) {
    const QMouseEvent* mouse = asMouseEvent(event);
    if (mouse != nullptr && beginsGesture(*mouse, *plot_)) {
        fromPixel_ = mouse->position().x();
    }
    if (mouse == nullptr || !fromPixel_) {
        return false;
    }
    const double from = *fromPixel_;
    const double to = std::abs(mouse->position().x() - from) > kNearPixels ? mouse->position().x() : from;
    const QCPRange range(plot_->xAxis->pixelToCoord(from), plot_->xAxis->pixelToCoord(to));
    band_->topLeft->setCoords(range.lower, 0);
    band_->bottomRight->setCoords(range.upper, 1);
    band_->setVisible(mouse->type() != QEvent::MouseButtonRelease);
    plot_->replot(QCustomPlot::rpQueuedReplot);
    if (mouse->type() == QEvent::MouseButtonRelease) {
        fromPixel_.reset();
        chosen_(range);
    }
    return true;
}

RegionDrawing::RegionDrawing(Plot* plot, std::function<void(const QPolygonF&)> drawn)
    : QObject(plot), plot_(plot), drawn_(std::move(drawn)), outline_(new QCPCurve(plot->xAxis, plot->yAxis)) {
    outline_->setPen(QPen(lineColour(1), 2));
    outline_->setScatterStyle({QCPScatterStyle::ssSquare, 5});
    plot->installEventFilter(this);
}

void RegionDrawing::display(const QPolygonF& corners) {
    shown_ = corners;
    if (corners_.isEmpty() && !pressed_) {
        trace(shown_);
    }
}

void RegionDrawing::trace(const QPolygonF& corners) {
    outline_->data()->clear();
    for (qsizetype i = 0; !corners.isEmpty() && i <= corners.size(); ++i) {
        outline_->addData(corners[i % corners.size()].x(), corners[i % corners.size()].y());
    }
    plot_->replot(QCustomPlot::rpQueuedReplot);
}

QPointF RegionDrawing::placeOf(const QPointF& pixel) const {
    return {plot_->xAxis->pixelToCoord(pixel.x()), plot_->yAxis->pixelToCoord(pixel.y())};
}

QPolygonF RegionDrawing::boxOf(const QPointF& pixel, const QPointF& other) const {
    return QList{placeOf(pixel), placeOf({other.x(), pixel.y()}), placeOf(other), placeOf({pixel.x(), other.y()})};
}

void RegionDrawing::finish() {
    const QPolygonF corners = std::exchange(corners_, {});
    trace(shown_);
    if (corners.size() >= 3) {
        drawn_(corners);
    }
}

void RegionDrawing::release(const QPointF& pixel, const QPointF& pressed) {
    if (corners_.isEmpty() && QLineF(pixel, pressed).length() > kNearPixels) {
        corners_ = boxOf(pressed, pixel);
        return finish();
    }
    const bool closes =
        !corners_.isEmpty() &&
        QLineF(pixel, outline_->coordsToPixels(corners_.front().x(), corners_.front().y())).length() <=
            kNearPixels;
    if (closes || corners_.size() == kMostCorners) {
        return finish();
    }
    trace(corners_ << placeOf(pixel));
}

bool RegionDrawing::takeMouse(const QMouseEvent& event) {
    if (beginsGesture(event, *plot_)) {
        pressed_ = event.position();
        return true;
    }
    if (event.type() == QEvent::MouseButtonDblClick) {
        const bool endsPolygon = corners_.size() >= 3;
        finish();
        return endsPolygon;
    }
    if (event.type() == QEvent::MouseMove && !corners_.isEmpty()) {
        trace(QPolygonF(corners_) << placeOf(event.position()));
    }
    if (!pressed_) {
        return false;
    }
    const QPointF pressed = *pressed_;
    if (event.type() == QEvent::MouseButtonRelease) {
        pressed_.reset();
        release(event.position(), pressed);
    } else if (corners_.isEmpty()) {
        trace(boxOf(pressed, event.position()));
    }
    return true;
}

bool RegionDrawing::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (const auto* key = dynamic_cast<const QKeyEvent*>(event); key != nullptr && key->key() == Qt::Key_Escape) {
        corners_.clear();
        trace(shown_);
    }
    const QMouseEvent* mouse = asMouseEvent(event);
    return mouse != nullptr && takeMouse(*mouse);
}

}  // namespace beambench::gui
