#pragma once

#include <qcustomplot.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace beambench::gui {

/// A plot in the bench's style. It follows its data until the user drags or zooms it; a double click autoscales it
/// again. Its menu has the log axis, a reference, a cursor and the exports.
class Plot : public QCustomPlot {
public:
    using Points = QVector<QCPGraphData>;

    Plot(const QString& name, const QString& title, const QString& xLabel, const QString& yLabel);

    /// `colour` chooses one of a set that colour-blind people can tell apart. A name puts it in the legend.
    QCPGraph* addLine(std::size_t colour, const QString& name = {});
    /// Adds a colour map, which is shown in place of lines.
    QCPColorMap* addMap(const QString& valueLabel);
    void setTitle(const QString& title);
    /// Names the run or the file that the plot shows, in its corner.
    void setSubject(const QString& subject);
    [[nodiscard]] QString subject() const { return subject_->text(); }
    /// Removes the data and the subject, and restores the first title. A reference stays.
    void clear();
    void setLogarithmic(bool on);
    /// The horizontal axis then shows this range, and not that of the data.
    void setWholeRange(const QCPRange& range) { whole_ = range; }
    /// Starts the vertical axis at 0, and ends it at `headroom` times the largest value.
    void startAtZero(double headroom = 1.05) {
        fromZero_ = true;
        headroom_ = headroom;
    }

    /// Autoscales the axes again, even if the user has moved them.
    void follow();
    /// Draws again, and autoscales the axes unless the user has moved them.
    void refresh();

    /// Leaves copies of the lines as they are now, in grey.
    void keepReference();
    void dropReference();
    /// Saves the plot as PNG, PDF or CSV, by the name's ending. Returns false if that fails.
    bool exportTo(const QString& file);

private:
    void changeEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void applyPalette();
    void showPosition();
    [[nodiscard]] QByteArray asCsv() const;

    QString firstTitle_;
    QCPTextElement* title_;
    QCPItemText* subject_;
    QCPItemText* readout_;
    QCPItemStraightLine* cursor_;
    QCPColorMap* map_ = nullptr;
    QList<QCPGraph*> references_;
    std::optional<QCPRange> whole_;
    std::optional<QPointF> mouse_;  ///< in pixels, while it is over the plot
    bool fromZero_ = false;
    double headroom_ = 1;
    bool following_ = true;
};

/// A histogram's counts, over the middles of its bins.
[[nodiscard]] Plot::Points binCentres(std::span<const std::uint64_t> counts, double firstEdge, double width);

/// A colour gradient from dark blue to yellow, which rises evenly in brightness.
[[nodiscard]] QCPColorGradient evenGradient();

}  // namespace beambench::gui
