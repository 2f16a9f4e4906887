#pragma once

// What the user has opened lately, for the start page.

#include <QSettings>

namespace beambench::gui {

enum class Recent : std::uint8_t { Files, SetUps, Servers };

/// The newest first. `memory` may be null, and then nothing is remembered.
[[nodiscard]] QStringList recentOnes(const QSettings* memory, Recent kind);
void remember(QSettings* memory, Recent kind, const QString& name);

}  // namespace beambench::gui
