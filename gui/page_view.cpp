#include "gui/page_view.hpp"

#include <QPainter>
#include <QSvgRenderer>

#include "gui/widgets.hpp"

namespace beambench::gui {

PageView::PageView(const QString& name, const QString& tip) {
    explained(this, tip)->setObjectName(name);
    setOpenLinks(false);
    QPalette paper = palette();
    paper.setColor(QPalette::Base, Qt::white);
    paper.setColor(QPalette::Text, Qt::black);
    setPalette(paper);
}

QString PageView::add(const QByteArray& picture) {
    QImage image;
    if (picture.startsWith("\x89PNG") || picture.startsWith("\xFF\xD8")) {
        image.loadFromData(picture);
    } else if (QSvgRenderer svg(picture); svg.isValid()) {
        image = QImage(svg.defaultSize().boundedTo({4000, 4000}), QImage::Format_RGB32);
        image.fill(Qt::white);
        QPainter painter(&image);
        svg.render(&painter);
    }
    const int room = std::max(viewport()->width() - 30, 200);
    pictures_ << (image.width() > room ? image.scaledToWidth(room, Qt::SmoothTransformation) : image);
    return QString(R"(<p><img src="picture:%1"></p>)").arg(pictures_.size() - 1);
}

QVariant PageView::loadResource(int /*type*/, const QUrl& name) {
    return name.scheme() == "picture" ? pictures_.value(name.path().toInt()) : QImage();
}

void PageView::showReport(const QString& html) {
    pictures_.clear();
    clear();
    QString shown;
    qsizetype done = 0;
    for (qsizetype start = html.indexOf("<svg"); start >= 0; start = html.indexOf("<svg", done)) {
        const qsizetype end = html.indexOf("</svg>", start);
        if (end < 0) {
            break;
        }
        shown += html.mid(done, start - done) + add(html.mid(start, end + 6 - start).toUtf8());
        done = end + 6;
    }
    shown += html.mid(done);
    setHtml(shown.replace("<table>", "<table cellspacing=0>"));
}

void PageView::showEntry(const QString& words, const QList<QByteArray>& pictures) {
    pictures_.clear();
    clear();
    QString html = Qt::convertFromPlainText(words, Qt::WhiteSpaceNormal);
    for (const QByteArray& picture : pictures) {
        html += add(picture);
    }
    setHtml(html);
}

}  // namespace beambench::gui
