#pragma once

#include <QProcess>
#include <QTemporaryFile>

namespace beambench::gui {

/// Two tones through the desktop's own player. Without one, there is only its bell, which many desktops mute.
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
