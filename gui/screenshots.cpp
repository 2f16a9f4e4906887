#include "gui/screenshots.hpp"

#include <QEventLoop>
#include <QTimer>

#include "beambench/errors.hpp"
#include "bench/support/interrupt.hpp"
#include "db/io/file.hpp"

namespace beambench::gui {

void letRun(const bench::Bench& bench, double seconds) {
    QEventLoop loop;
    QTimer::singleShot(static_cast<int>(1000 * seconds), Qt::PreciseTimer, &loop, &QEventLoop::quit);
    loop.exec();
    if (bench::interrupted()) {
        throw std::runtime_error("the demonstration run was interrupted");
    }
    if (const bench::Snapshot now = bench.snapshot(); now.state == bench::State::Failed) {
        if (now.badInput) {
            throw InputError(now.error);
        }
        throw DeviceError(now.error);
    }
}

void saveScreenshots(MainWindow& window, const bench::Bench& bench, const std::filesystem::path& folder,
                     double seconds) {
    db::requireWritableFolder(folder);
    window.demonstrate();
    letRun(bench, seconds / 2);
    const QStringList titles = window.viewTitles();
    for (const QSize size : {QSize(1366, 768), QSize(1920, 1080)}) {
        window.resize(size);
        for (const QString& title : titles) {
            window.showView(title);
            letRun(bench, seconds / 4 / static_cast<double>(titles.size()));
            const QString name = QString("%1_%2x%3.png")
                                     .arg(title.toLower().replace(' ', '_'))
                                     .arg(size.width())
                                     .arg(size.height());
            const std::filesystem::path file = folder / name.toStdString();
            if (!window.grab().save(text(file.string()))) {
                throw InputError(file.string() + ": cannot be written");
            }
        }
    }
}

}  // namespace beambench::gui
