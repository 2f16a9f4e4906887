#include "gui/siren.hpp"

#include <QApplication>
#include <QStandardPaths>
#include <cmath>
#include <numbers>

namespace beambench::gui {
namespace {

/// Writes the tones as WAV, with one channel of 16 bits.
void writeTones(QIODevice& file) {
    constexpr qint32 kRate = 16000;
    constexpr qint32 kToneSamples = kRate / 5;
    constexpr qint32 kSamples = 4 * kToneSamples;
    QDataStream out(&file);
    out.setByteOrder(QDataStream::LittleEndian);
    out.writeRawData("RIFF", 4);
    out << 36 + (2 * kSamples);
    out.writeRawData("WAVEfmt ", 8);
    out << 16 << qint16{1} << qint16{1} << kRate << 2 * kRate << qint16{2} << qint16{16};
    out.writeRawData("data", 4);
    out << 2 * kSamples;
    for (qint32 i = 0; i < kSamples; ++i) {
        const double hertz = i / kToneSamples % 2 == 0 ? 880 : 660;
        out << static_cast<qint16>(16000 * std::sin(2 * std::numbers::pi * hertz * i / kRate));
    }
}

}  // namespace

Siren::~Siren() {
    player_.close();
}

void Siren::sound() {
    QApplication::beep();
    if (player_.state() != QProcess::NotRunning) {
        return;
    }
    if (!file_.isOpen() && file_.open()) {
        writeTones(file_);
        file_.flush();
    }
    for (const char* name : {"paplay", "pw-play", "aplay"}) {
        if (const QString program = QStandardPaths::findExecutable(name); !program.isEmpty()) {
            player_.start(program, {file_.fileName()});
            return;
        }
    }
}

}  // namespace beambench::gui
