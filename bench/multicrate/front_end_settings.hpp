#pragma once

// Which settings a run may choose for a front end. Only a process's own user chooses a shell command for it, or a
// path on its host.

#include "bench/settings/settings.hpp"

namespace beambench::bench::net {

/// Whether the setting's value is text, or a list of texts. Nothing if there is no such setting.
[[nodiscard]] std::optional<bool> takesText(std::string_view key);

/// Whether another process may choose this setting's text. Any other text might be a command, a path or an
/// address.
[[nodiscard]] bool isHarmlessText(std::string_view key);

/// The settings of a front end in a run: the run's, except those that belong to the front end's `host`. Throws
/// InputError.
[[nodiscard]] Settings frontEndSettings(const db::SettingList& run, const Settings& host);

}  // namespace beambench::bench::net
