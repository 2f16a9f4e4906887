#pragma once

#include <qcustomplot.h>

#include <cstddef>

namespace beambench::gui {

/// A plot in the bench's style. It follows its data until the user drags or zooms it; a double click brings that
/// back.
class Plot : public QCustomPlot {
public:
    Plot(const QString& name, const QString& xLabel, const QString& yLabel);

protected:
    /// `index` chooses one of a set of colours that colour-blind people can tell apart.
    QCPGraph* addLine(std::size_t index, QCPAxis* valueAxis = nullptr);
    void setTitle(const QString& title);
    /// Draws again, after fitting the axes to the data unless the user has moved them.
    void refresh();
    virtual void fitAxes();

private:
    QCPTextElement* title_;
    bool following_ = true;
};

}  // namespace beambench::gui
