#pragma once

namespace beambench::gui {

/// Gives the application the style that both themes need, and the light theme. Call it once, before there are
/// widgets.
void installStyle();
void applyTheme(bool dark);

}  // namespace beambench::gui
