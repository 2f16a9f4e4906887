#pragma once

// What the views say of a run and its channels.

#include <QDateTime>

#include "bench/api/bench.hpp"

namespace beambench::gui {

/// The name of the run, for the corner of a plot. An open file is not a run of the bench, and has written no
/// files.
[[nodiscard]] QString subjectOf(const bench::RunStatus& run);
/// The same, for a plot of one crate.
[[nodiscard]] QString shownCrateOf(const bench::RunStatus& run);

/// The label, scale and time axis of a channel of the crate that is shown.
[[nodiscard]] db::ChannelDescription channelOf(const bench::RunStatus& run, std::uint32_t channel);
/// The unit of a channel's samples, for an axis.
[[nodiscard]] QString unitOf(const bench::RunStatus& run, std::uint32_t channel);
/// A channel's number, and its label if it has one.
[[nodiscard]] QString channelNameOf(const bench::RunStatus& run, std::uint32_t channel);
/// How expressions and the sections [channel.NAME] name a channel of the crate that is shown, such as "2:17".
[[nodiscard]] std::string channelKeyOf(const bench::RunStatus& run, std::uint32_t channel);

/// Whether the run's events are the fills of a storage ring.
[[nodiscard]] bool hasFills(const bench::RunStatus& run);
/// "fills" for those, and otherwise "events".
[[nodiscard]] QString eventsWordOf(const bench::RunStatus& run);
/// By how much a counter grew in a second, over the last few seconds up to the present, when it is `total`.
/// `history` may be null.
[[nodiscard]] double recentRateOf(const char* counter, std::uint64_t total, const bench::RunStatus& run,
                                  const bench::RunHistory* history);
/// Such as "1:02:03".
[[nodiscard]] QString clockTextOf(double seconds);

/// The present time by the bench's clock, which dates its readings.
[[nodiscard]] QDateTime benchTimeOf(const bench::Snapshot& now);
[[nodiscard]] double sampleUsOf(const bench::Snapshot& now);

}  // namespace beambench::gui
