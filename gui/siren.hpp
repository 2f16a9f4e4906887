#pragma once

#include <QProcess>
#include <QTemporaryFile>

namespace beambench::gui {

/// Plays two tones through the desktop's sound player. Without a player it rings the desktop's bell, which is
/// often muted.
class Siren {
public:
    Siren() = default;
    Siren(const Siren&) = delete;
    Siren& operator=(const Siren&) = delete;
    ~Siren();

    void sound();

private:
    QTemporaryFile file_;
    QProcess player_;
};

}  // namespace beambench::gui
