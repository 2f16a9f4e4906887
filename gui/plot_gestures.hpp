#pragma once

// What the user can do on a plot with the mouse, besides moving and zooming it.

#include <functional>

#include "gui/plot.hpp"

namespace beambench::gui {

/// A line across a plot that the user can drag. The plot owns it.
class DragLine final : public QObject {
public:
    /// A horizontal line marks a value of the vertical axis. `moved` gets the value at which the user lets go.
    DragLine(Plot* plot, Qt::Orientation direction, std::size_t colour, double labelPlace,
             std::function<void(double)> moved);

    /// Without a value it is hidden. While the user holds it, it stays where it is.
    void place(std::optional<double> value, const QString& label);
    [[nodiscard]] bool isHeld() const { return isHeld_; }

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void moveTo(double value);
    [[nodiscard]] QCPAxis& axis() const { return *(isHorizontal_ ? plot_->yAxis : plot_->xAxis); }

    Plot* plot_;
    bool isHorizontal_;
    double labelPlace_;  ///< how far along the line its label stands, from 0 to 1
    std::function<void(double)> moved_;
    QCPItemStraightLine* line_;
    QCPItemText* label_;
    double value_ = 0;
    double heldAt_ = 0;  ///< the value when the user grabbed it
    bool isHeld_ = false;
    bool isUnderMouse_ = false;
};

/// Lets the user drag across a range of a plot's horizontal axis, or click on a place. With Shift held, a drag
/// moves the plot as usual. The plot owns it.
class RangeDrag final : public QObject {
public:
    /// After a click, both ends of the range are the same.
    RangeDrag(Plot* plot, std::function<void(const QCPRange&)> chosen);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;

    Plot* plot_;
    std::function<void(const QCPRange&)> chosen_;
    QCPItemRect* band_;
    std::optional<double> fromPixel_;
};

/// Lets the user drag a box on a plot, or click the corners of a polygon and then the first again. The plot owns
/// it.
class RegionDrawing final : public QObject {
public:
    static constexpr int kMostCorners = 40;

    RegionDrawing(Plot* plot, std::function<void(const QPolygonF&)> drawn);

    /// Shows these corners, in the plot's coordinates, while no other region is being drawn.
    void display(const QPolygonF& corners);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    bool takeMouse(const QMouseEvent& event);
    void release(const QPointF& pixel, const QPointF& pressed);
    void finish();
    void trace(const QPolygonF& corners);
    [[nodiscard]] QPointF placeOf(const QPointF& pixel) const;
    [[nodiscard]] QPolygonF boxOf(const QPointF& pixel, const QPointF& other) const;

    Plot* plot_;
    std::function<void(const QPolygonF&)> drawn_;
    QCPCurve* outline_;
    QPolygonF shown_;
    QPolygonF corners_;  ///< of the polygon that is being drawn
    std::optional<QPointF> pressed_;
};

}  // namespace beambench::gui
