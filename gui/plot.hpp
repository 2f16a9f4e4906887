#pragma once

#include <qcustomplot.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace beambench::gui {

class Plot;

/// The widget around plots that puts them into the logbook.
class PlotKeeper {
public:
    PlotKeeper() = default;
    PlotKeeper(const PlotKeeper&) = delete;
    PlotKeeper& operator=(const PlotKeeper&) = delete;
    virtual ~PlotKeeper() = default;

    virtual void keep(Plot& plot) = 0;
};

/// One of a set of colours that colour-blind people can tell apart, and that show on light and dark paper.
[[nodiscard]] QColor lineColour(std::size_t index);

/// A plot in the bench's style. It follows its data until the user drags or zooms it; a double click autoscales it
/// again. Its menu has the log axis, a reference, a cursor, the exports and the logbook.
class Plot : public QCustomPlot {
public:
    using Points = QVector<QCPGraphData>;

    Plot(const QString& name, const QString& title, const QString& xLabel, const QString& yLabel);

    /// `colour` is as for lineColour(). A name puts it in the legend.
    QCPGraph* addLine(std::size_t colour, const QString& name = {});
    /// Adds a line that is drawn as dots, and returns its error bars. Their errors go in the order of x.
    QCPErrorBars* addDotsWithErrors(std::size_t colour, const QString& name = {});
    /// Adds a colour map, which is shown in place of lines.
    QCPColorMap* addMap(const QString& valueLabel);
    void setTitle(const QString& title);
    /// Names the run or the file that the plot shows, in its corner.
    void setSubject(const QString& subject);
    [[nodiscard]] QString subject() const { return subject_->text(); }
    /// Gives the numbers that go into the logbook with the picture.
    void setCaption(const QString& caption) { caption_ = caption; }
    /// The title, the subject and the caption.
    [[nodiscard]] QString description() const;
    /// The horizontal axis is then in Unix seconds, and is labelled in UTC with this format of QDateTime's.
    void showTimesAs(const QString& format);
    /// Removes the data and the subject, and restores the first title. A reference stays.
    void clear();
    /// Of the vertical axis, or of a map's colours.
    void setLogarithmic(bool on);
    [[nodiscard]] bool isLogarithmic() const;
    /// The horizontal axis then shows this range, and not that of the data.
    void setWholeRange(const QCPRange& range) { whole_ = range; }
    /// Starts the vertical axis at 0, and ends it at `headroom` times the largest value.
    void startAtZero(double headroom = 1.05) {
        fromZero_ = true;
        headroom_ = headroom;
    }

    /// Makes the vertical axis hold these values too, and only ever grow until follow() is called, as on an
    /// oscilloscope whose lines are to be grabbed.
    void holdSteady(const QVector<double>& levels) { steadyLevels_ = levels; }

    /// Autoscales the axes again, even if the user has moved them.
    void follow();
    /// Draws again, and autoscales the axes unless the user has moved them.
    void refresh();

    /// Leaves copies of the lines as they are now, in grey.
    void keepReference();
    void dropReference();
    /// Saves the plot as PNG, SVG, PDF or CSV, by the name's ending. Returns false if that fails.
    bool exportTo(const QString& file);
    [[nodiscard]] QByteArray asPng();
    /// Does nothing unless a PlotKeeper holds the plot.
    void putIntoLogbook();

private:
    void changeEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void applyPalette();
    void redraw();
    void scaleValues();
    void chooseExport(const QString& ending);
    void showPosition();
    [[nodiscard]] QByteArray asCsv() const;

    QString firstTitle_;
    QCPTextElement* title_;
    QCPItemText* subject_;
    QCPItemText* readout_;
    QCPItemStraightLine* cursor_;
    QCPItemText* blank_;  ///< stands in the middle while there are no data
    QString caption_;
    QCPColorMap* map_ = nullptr;
    bool mapIsFilled_ = false;
    std::optional<QVector<double>> steadyLevels_;
    std::optional<QCPRange> steadyRange_;
    QList<QCPGraph*> references_;
    std::optional<QCPRange> whole_;
    std::optional<QPointF> mouse_;  ///< in pixels, while it is over the plot
    bool fromZero_ = false;
    double headroom_ = 1;
    bool following_ = true;
};

/// A histogram's counts, over the middles of its bins.
[[nodiscard]] Plot::Points binCentres(std::span<const std::uint64_t> counts, double firstEdge, double width);

/// Points for the samples that the plot's horizontal axis shows: each of them or, if there are too many, the
/// lowest and the highest in each pixel. Sample i is at i * `period`, and count n stands for `zero` + n * `step`.
[[nodiscard]] Plot::Points visibleSamples(const Plot& plot, std::span<const std::int16_t> samples, double period,
                                          double zero, double step);

/// A colour gradient from dark blue to yellow, which rises evenly in brightness.
[[nodiscard]] QCPColorGradient evenGradient();

}  // namespace beambench::gui
