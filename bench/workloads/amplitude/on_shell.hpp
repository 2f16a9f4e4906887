#pragma once

#include "db/events/event_file.hpp"

namespace beambench::bench {

/// Gives `mass` to tops that a generator drew from a Breit-Wigner, since the matrix element is that of stable
/// tops. The gluons, the pair's momentum and the top's direction in the pair's rest frame all stay.
///
/// Returns whether it changed the event. It does not if the tops are on shell, lack the masses that the file
/// states, are more than a fifth from `mass`, or are together lighter than two tops.
bool putTopsOnShell(db::FileEvent& event, double mass);

}  // namespace beambench::bench
