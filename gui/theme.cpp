#include "gui/theme.hpp"

#include <QApplication>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

namespace beambench::gui {
namespace {

/// Fusion follows the palette, but on a dark one it draws empty check boxes without a visible edge.
class EdgedFusion final : public QProxyStyle {
public:
    EdgedFusion() : QProxyStyle("Fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element == PE_IndicatorCheckBox || element == PE_IndicatorItemViewItemCheck) {
            painter->save();
            painter->setPen(Qt::gray);
            painter->setBrush(Qt::NoBrush);
            painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
            painter->restore();
        }
    }
};

}  // namespace

void installStyle() {
    QApplication::setStyle(new EdgedFusion);
    applyTheme(false);
}

void applyTheme(bool dark) {
    QPalette palette(QColor(dark ? 0x33363B : 0xEFEFEF));
    palette.setColor(QPalette::Base, QColor(dark ? 0x1C1E21 : 0xFFFFFF));
    palette.setColor(QPalette::PlaceholderText, Qt::gray);
    palette.setColor(QPalette::Link, QColor(dark ? 0x56B4E9 : 0x0072B2));
    palette.setColor(QPalette::Highlight, QColor(0x0072B2));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, QColor(dark ? 0x9A9DA2 : 0x808080));
    }
    QApplication::setPalette(palette);
}

}  // namespace beambench::gui
