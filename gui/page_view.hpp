#pragma once

#include <QTextBrowser>

namespace beambench::gui {

/// Shows a report or a logbook's entry on white paper. It follows no link.
class PageView final : public QTextBrowser {
public:
    PageView(const QString& name, const QString& tip);

    /// `html` is a page that the bench has written. Its inline SVG plots are drawn too.
    void showReport(const QString& html);
    /// `pictures` are the bytes of files in PNG, JPEG or SVG.
    void showEntry(const QString& words, const QList<QByteArray>& pictures);

private:
    QVariant loadResource(int type, const QUrl& name) override;
    /// Returns the HTML that shows it.
    QString add(const QByteArray& picture);

    QList<QImage> pictures_;
};

}  // namespace beambench::gui
